// The dispatches that one call of a compute plan takes, and the words that its shaders are given and give back.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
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

/// A buffer's size, and its note of whether a step that could have run backward has filled it forward.
struct Filling {
  std::uint64_t bytes;
  std::atomic<bool>& forward;
};

/// Whether to run backward, against the way in which the largest input was filled. Notes it on the outputs, which
/// follow the inputs among the step's `buffers`.
bool choose_direction(const ComputeStep& step, const auto& buffers, const auto& filling_of) {
  const bool reversible = step.reversible != std::array<bool, 3>{};
  const std::span inputs = std::span(buffers).first(step.shader.inputs.size());
  const auto largest = std::ranges::max_element(inputs, {}, [&](const auto& input) { return filling_of(input).bytes; });
  const bool backward = reversible && largest != inputs.end() && filling_of(*largest).forward;
  for (const auto& output : std::span(buffers).subspan(inputs.size()))
    filling_of(output).forward = reversible && !backward;
  return backward;
}

/// Throws the failure, if any, that the status words of these control buffers hold after their launch.
void check_status(std::span<const void* const> controls);

}  // namespace polykern::gpu
