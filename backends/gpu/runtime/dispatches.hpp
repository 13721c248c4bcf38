// The dispatches that one call of a compute plan takes, and the words that its shaders are given and give back.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "backends/common/backend.hpp"
#include "backends/gpu/runtime/compute_plan.hpp"
#include "backends/gpu/runtime/pacer.hpp"

namespace polykern::gpu {

/// The numbers of one step in one call.
class Dispatches {
 public:
  using Dispatch = std::function<void(std::span<const std::uint32_t> pushed, Extent groups)>;

  Dispatches(const ComputePlan& plan, const ComputeStep& step, const backend::Launch& launch)
      : plan_(plan), step_(step), launch_(launch) {}

  [[nodiscard]] std::uint64_t cells() const;
  /// What the control buffer starts as.
  [[nodiscard]] std::vector<std::uint32_t> control_words() const;
  /// Cuts the grid into boxes that the device can dispatch, and finish in time. A step that runs `backward` starts
  /// where one that ran forward has just ended, and so finds some of that one's results still in the cache.
  void for_each(Pacer& pacer, Timings& timings, Submitter& device, const Dispatch& dispatch,
                bool backward = false) const;

 private:
  /// The groups from `first` up to `end`.
  void cover(Extent first, Extent end, const Dispatch& dispatch, bool backward) const;
  [[nodiscard]] std::uint32_t grid(const ComputeStep& step, std::size_t axis) const;
  [[nodiscard]] std::uint32_t groups(std::size_t axis) const { return (grid(step_, axis) - 1) / step_.tile[axis] + 1; }
  [[nodiscard]] std::uint32_t length(std::uint32_t input, std::uint32_t axis) const;
  [[nodiscard]] std::uint32_t word(const ShaderParameter& parameter, Extent origin, bool backward) const;

  const ComputePlan& plan_;
  const ComputeStep& step_;
  const backend::Launch& launch_;
};

/// Throws the failure, if any, that the status words of these control buffers hold after their launch.
void check_status(std::span<const void* const> controls);

}  // namespace polykern::gpu
