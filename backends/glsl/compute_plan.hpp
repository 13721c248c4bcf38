// A cell kernel as the compute shaders that one device runs for it, and the dispatches that a call takes.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backends/common/backend.hpp"
#include "backends/glsl/behaviour.hpp"
#include "backends/glsl/compute.hpp"
#include "backends/gpu/runtime/pacer.hpp"
#include "backends/gpu/schedule/schedule.hpp"
#include "ir/features.hpp"

namespace polykern::glsl {

struct ComputeTarget {
  gpu::DeviceModel machine{};
  gpu::Extent groups{65535, 65535, 65535};  ///< The most in one dispatch.
  std::uint32_t push_words = 32;
  std::vector<int> preserving_widths{};  ///< The float widths for which the driver has `SignedZeroInfNanPreserve`.
  Behaviour behaviour{};
  bool float_atomics = false;                                          ///< It adds to an f32 in one step.
  bool f64_atomics = false;                                            ///< It has atomics on 64 bits.
  bool hides_offsets = false;                                          ///< See `gpu::hide_offsets`.
  double sure_instructions = std::numeric_limits<double>::infinity();  ///< A launch of more may be cut into pieces.
};

/// One shader. The outputs of the last are the call's. Those of the others are scratch buffers with an element for each
/// cell of their grid, which later shaders know as further inputs.
struct ComputeStep {
  ComputeShader shader{};
  gpu::Extent tile{};             ///< The cells of a group.
  std::uint32_t invocations = 0;  ///< Of a group.
  std::uint32_t whole_axes = 3;   ///< From x on, the axes along which a long launch need not be cut.
  gpu::Extent fixed_grid{};       ///< 0 where it is the call's.
  std::array<bool, 3> turns{};    ///< The axis, if any, along which the groups can run backward.
  std::vector<ir::Element> outputs{};
  std::vector<std::uint64_t> added_scalars{};  ///< They follow the call's.

  [[nodiscard]] std::size_t bindings() const {
    return shader.inputs.size() + outputs.size() + (shader.has_control_buffer() ? 1 : 0);
  }
};

struct ComputePlan {
  std::vector<ComputeStep> steps{};
  std::uint32_t inputs = 0;  ///< The call's, as are the scalars.
  std::uint32_t scalars = 0;
  gpu::Extent groups{};
  std::string summary{};
  gpu::Workload workload{};
  // For declining the kernel. They are not saved.
  ir::Features needs{};
  double loop_passes = 0;  ///< The most in any step, where the driver has a budget of them.

  [[nodiscard]] bool may_fail() const {
    return std::ranges::any_of(steps, [](const ComputeStep& step) { return step.shader.may_fail; });
  }
};

/// Throws `Unsupported`.
ComputePlan plan_compute(const ir::Kernel& kernel, const gpu::Schedule& schedule, const ComputeTarget& target);

/// For the disk cache. A backend's own bytes, such as a driver's binaries, travel in `extras`.
std::string save(const ComputePlan& plan, std::vector<std::string> extras);
/// Throws `Unsupported` if the bytes end too soon.
ComputePlan restore(std::string_view saved, std::vector<std::string>& extras);

/// The numbers of one step in one call.
class Dispatches {
 public:
  using Dispatch = std::function<void(std::span<const std::uint32_t> pushed, gpu::Extent groups)>;

  Dispatches(const ComputePlan& plan, const ComputeStep& step, const backend::Launch& launch)
      : plan_(plan), step_(step), launch_(launch) {}

  [[nodiscard]] std::uint64_t cells() const;
  /// What the control buffer starts as.
  [[nodiscard]] std::vector<std::uint32_t> control_words() const;
  /// Cuts the grid into boxes that the device can dispatch, and finish in time. A step that runs `backward` starts
  /// where one that ran forward has just ended, and so finds some of that one's results still in the cache.
  void for_each(gpu::Pacer& pacer, gpu::Timings& timings, gpu::Submitter& device, const Dispatch& dispatch,
                bool backward = false) const;

 private:
  /// The groups from `first` up to `end`.
  void cover(gpu::Extent first, gpu::Extent end, const Dispatch& dispatch, bool backward) const;
  [[nodiscard]] std::uint32_t grid(const ComputeStep& step, std::size_t axis) const;
  [[nodiscard]] std::uint32_t groups(std::size_t axis) const { return (grid(step_, axis) - 1) / step_.tile[axis] + 1; }
  [[nodiscard]] std::uint32_t length(std::uint32_t input, std::uint32_t axis) const;
  [[nodiscard]] std::uint32_t word(const Parameter& parameter, gpu::Extent origin, bool backward) const;

  const ComputePlan& plan_;
  const ComputeStep& step_;
  const backend::Launch& launch_;
};

}  // namespace polykern::glsl
