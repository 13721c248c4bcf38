// Runs small kernels on a driver, and holds their results against the interpreter's.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "backends/common/backend.hpp"
#include "ir/kernel.hpp"

namespace polykern::gpu {

/// Twice the iterations that Mesa's software drivers allow, and about a millisecond on a GPU.
inline constexpr std::uint32_t kLongLoop = 1 << 17;

/// The bits of a tensor whose elements take 32 each.
using TensorWords = std::vector<std::uint32_t>;

/// A kernel of fixed sizes, with its cells along x and at most one input, and what to run it on.
struct Probe {
  ir::Kernel kernel{};
  std::vector<std::uint64_t> scalars{};
  TensorWords input{};
  float tolerance = 0;  ///< Of a float result, relative to max(1, |result|). With none, even a zero's sign counts.
};

/// A device as far as probes need one. What it assumes of its driver may change from one probe to the next.
struct Prober {
  std::function<std::unique_ptr<backend::Buffer>(ir::Element, std::uint64_t count)> allocate{};
  std::function<std::unique_ptr<backend::Program>(const ir::Kernel&)> compile{};
  std::function<void(std::uint64_t ticket)> wait = [](std::uint64_t) {};

  /// Gives each output. This and `is_right` throw if the device declines.
  [[nodiscard]] std::vector<TensorWords> run(const Probe& probe) const;
  [[nodiscard]] bool is_right(const Probe& probe) const;
  /// For trying out an ability. Any refusal counts as a wrong result, since a driver without it may lack its syntax.
  [[nodiscard]] bool passes(const Probe& probe) const;
  /// What the device declines cannot go wrong.
  [[nodiscard]] bool is_wrong(const Probe& probe) const;

  /// Declines the device, with this reason, if the result is wrong.
  void require(const Probe& probe, const std::string& reason) const;
  /// Declines the device unless it reports that it cut this probe's loop short.
  void require_cut_reported(const Probe& long_loop) const;
};

}  // namespace polykern::gpu
