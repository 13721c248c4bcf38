// A cell kernel as the compute shaders that one device runs for it.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "backends/gpu/quirks/quirks.hpp"
#include "backends/gpu/runtime/compute_shader.hpp"
#include "backends/gpu/runtime/pacer.hpp"
#include "backends/gpu/schedule/plan.hpp"
#include "ir/features.hpp"
#include "ir/serial.hpp"

namespace polykern::gpu {

/// A device, as far as planning goes.
struct ComputeTarget {
  EmitCompute emit = nullptr;
  DeviceModel model{};
  Extent groups{65535, 65535, 65535};  ///< The most in one dispatch.
  std::uint32_t push_words = 32;
  std::uint64_t bindings = 4;            ///< The storage buffers of one shader.
  std::vector<int> preserving_widths{};  ///< The float widths for which it can promise to keep NaN, infinities and -0.
  Quirks quirks{};
  bool float_atomics = false;   ///< It adds to an f32 in one step.
  bool f64_atomics = false;     ///< It has atomics on 64 bits.
  bool narrow_storage = false;  ///< As in `ComputeOptions`.
  Pace pace{};
};

/// One shader. The outputs of the last are the call's. Those of the others are scratch buffers with an element for each
/// cell of their grid, which later shaders know as further inputs.
struct ComputeStep {
  ComputeShader shader{};
  Extent tile{};                     ///< The cells of a group.
  std::uint32_t invocations = 0;     ///< Of a group.
  std::uint32_t whole_axes = 3;      ///< From x on, the axes along which a long launch need not be cut.
  Extent fixed_grid{};               ///< 0 where it is the call's.
  std::array<bool, 3> reversible{};  ///< The axis, if any, along which the groups can run backward.
  std::vector<ir::Element> outputs{};
  std::vector<std::uint64_t> added_scalars{};  ///< They follow the call's.
  Workload workload{};

  [[nodiscard]] std::size_t bindings() const {
    return shader.inputs.size() + outputs.size() + (shader.tally ? 1 : 0) + (shader.has_control_buffer() ? 1 : 0);
  }
};

void fields(auto& io, ir::Is<ComputeStep> auto& it) {
  io(it.shader, it.tile, it.invocations, it.whole_axes, it.fixed_grid, it.reversible, it.outputs, it.added_scalars);
  io(it.workload);
}

struct ComputePlan {
  std::vector<ComputeStep> steps{};
  std::uint32_t inputs = 0;  ///< The call's, as are the scalars.
  std::uint32_t scalars = 0;
  Extent groups{};
  std::string summary{};
  // For declining the kernel. They are not saved.
  ir::Features needs{};
  double loop_iterations = 0;  ///< The most in any step, where the driver has a budget of them.

  [[nodiscard]] bool may_fail() const {
    return std::ranges::any_of(steps, [](const ComputeStep& step) { return step.shader.may_fail; });
  }
};

void fields(auto& io, ir::Is<ComputePlan> auto& it) { io(it.steps, it.inputs, it.scalars, it.groups, it.summary); }

/// Schedules, legalises and emits. It declines a kernel that needs an operation which the target lacks.
ComputePlan plan_compute(const ir::Kernel& kernel, const Schedule& schedule, const ComputeTarget& target);

/// The same for launches that are scheduled already. `kernel` has the call's inputs and scalars.
ComputePlan emit_launches(const ir::Kernel& kernel, const LaunchSequence& scheduled, const ComputeTarget& target);

}  // namespace polykern::gpu
