// A kernel's compiled forms, one for each signature that it has been called with.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "core/device/kernel_code.hpp"
#include "core/device/open_device.hpp"
#include "core/device/placement.hpp"
#include "core/kernel/call.hpp"
#include "core/kernel/compilations.hpp"
#include "core/kernel/definition.hpp"
#include "core/kernel/printer.hpp"
#include "core/kernel/scalars.hpp"
#include "ir/analysis/workload.hpp"

namespace polykern::core {

/// A call's signature, with `bounds` in place of its sizes.
ir::Signature signature_of(const Definition& definition, const Call& call, std::span<const ir::Bounds> bounds);

/// The call's sizes as bounds.
std::vector<ir::Bounds> exact_bounds(const Call& call);

/// For code that leaves the process: a whole number may take any value of its type, and a dynamic axis any size.
ir::Signature widest_signature(const Definition& definition, const Call& call);

/// Safe to use from several threads. It dies before the devices that compiled it.
class Variant {
 public:
  /// `bounds` has an entry for each of the call's sizes. A `tight` variant is only for sizes and whole numbers up to
  /// about the call's own. Throws `InvalidError`.
  Variant(const Definition& definition, const Call& call, std::vector<ir::Bounds> bounds, bool tight = false);

  /// Without native functions, if it can do without.
  [[nodiscard]] const ir::Kernel& kernel() const { return forms_.back().written(); }
  [[nodiscard]] bool has_natives() const { return !forms_.front().written().native_source.empty(); }
  /// Of the form that takes the most.
  [[nodiscard]] const ScalarLayout& scalars() const { return scalars_; }
  [[nodiscard]] const std::vector<std::uint32_t>& changed_inputs() const { return changed_inputs_; }
  [[nodiscard]] const VariantViews& views() const { return views_; }
  [[nodiscard]] bool is_tight() const { return !limits_.empty(); }
  [[nodiscard]] const std::vector<ir::Bounds>& bounds() const { return bounds_; }
  /// Whether the call differs in sizes at most.
  [[nodiscard]] bool has_kinds_of(const Call& call) const;
  [[nodiscard]] bool serves(const Call& call) const;

  /// The work of a call that it serves, wherever the tensors are.
  Demand demand_of(const Call& call);
  /// As `Compilations::on`.
  const Compiled& compiled_on(OpenDevice& device);

  Slowdown slowdown;
  /// Null unless the kernel prints.
  std::unique_ptr<Printer> printer;

 private:
  const ir::Workload& workload();

  std::vector<ArgumentKind> kinds_;
  bool doubles_;
  std::optional<ir::Element> result_;
  std::vector<ir::Bounds> bounds_;
  std::vector<std::int64_t> limits_;  ///< If it is tight: the most that each size, and then each scalar, may be.
  std::vector<KernelCode> forms_;     ///< A device gets the first that it takes.
  VariantViews views_;
  ScalarLayout scalars_;
  std::vector<std::uint32_t> changed_inputs_;
  std::mutex deriving_;  ///< Held while the forms make their code, and the workload is made.
  std::optional<ir::Workload> workload_;
  std::atomic<bool> has_workload_ = false;
  Compilations compilations_;
};

/// Safe to use from several threads.
class Variants {
 public:
  /// Fixed sizes make the fastest code, so this many shapes get their own before the axes that vary become dynamic.
  static constexpr std::size_t kExactShapes = 4;
  /// Beyond this many, the oldest is dropped.
  static constexpr std::size_t kCapacity = 256;

  /// Runs the front end if no variant serves the call. Throws `InvalidError`.
  std::shared_ptr<Variant> for_call(const Definition& definition, const Call& call);

 private:
  [[nodiscard]] std::vector<ir::Bounds> with_varying_axes(const Call& call, std::vector<ir::Bounds> bounds) const;

  [[nodiscard]] std::shared_ptr<Variant> make(const Definition& definition, const Call& call) const;

  std::mutex mutex_;
  std::vector<std::shared_ptr<Variant>> variants_;  ///< Oldest first.
};

/// A kernel as it stands between two changes of its settings.
struct Setup {
  Definition definition;
  std::shared_ptr<Variants> variants = std::make_shared<Variants>();
};

}  // namespace polykern::core
