// A kernel's compiled forms, one for each signature that it has been called with.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "core/backend.hpp"
#include "core/call.hpp"
#include "core/code.hpp"
#include "core/definition.hpp"

namespace polykern::core {

/// Safe to use from several threads. It dies before the backends that compiled it.
class Variant {
 public:
  /// How compiling went on one backend.
  struct Compiled {
    std::unique_ptr<Program> program{};
    Refusal refusal{};
  };

  /// `bounds` has an entry for each of the call's sizes. Throws `ir::js::SourceError`.
  Variant(const Definition& definition, const Call& call, std::vector<ir::Bounds> bounds);

  [[nodiscard]] const ir::Kernel& kernel() const { return code_.written(); }
  [[nodiscard]] const std::vector<ir::Bounds>& bounds() const { return bounds_; }
  /// Whether the call differs in sizes at most.
  [[nodiscard]] bool has_kinds_of(const Call& call) const;
  [[nodiscard]] bool serves(const Call& call) const;

  /// Compiles the first time. A decline is remembered; any other `BackendError` is thrown, as it may pass.
  const Compiled& compiled_on(Backend& backend);

 private:
  std::vector<Kind> kinds_;
  std::vector<ir::Bounds> bounds_;
  Code code_;
  std::mutex mutex_;
  std::map<const Backend*, Compiled> compiled_;
};

/// Safe to use from several threads.
class Variants {
 public:
  /// Fixed sizes make the fastest code, so this many shapes get their own before the axes that vary become dynamic.
  static constexpr std::size_t kExactShapes = 4;
  /// Beyond this many, the oldest is dropped.
  static constexpr std::size_t kCapacity = 256;

  explicit Variants(const Definition& definition) : definition_(definition) {}

  /// Runs the front end if no variant serves the call. Throws `SourceError`.
  std::shared_ptr<Variant> for_call(const Call& call);

 private:
  [[nodiscard]] std::vector<ir::Bounds> with_varying_axes(const Call& call, std::vector<ir::Bounds> bounds) const;
  [[nodiscard]] std::vector<ir::Bounds> with_declared_axes(const Call& call, std::vector<ir::Bounds> bounds) const;
  [[nodiscard]] std::shared_ptr<Variant> make(const Call& call) const;

  const Definition& definition_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<Variant>> variants_;  ///< Oldest first.
};

}  // namespace polykern::core
