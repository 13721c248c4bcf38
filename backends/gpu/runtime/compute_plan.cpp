#include "backends/gpu/runtime/compute_plan.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "backends/common/errors.hpp"
#include "backends/gpu/lower/expand_atomics.hpp"
#include "backends/gpu/lower/passes.hpp"
#include "ir/analysis/cost.hpp"

namespace polykern::gpu {
namespace {

/// The outermost axis, if the results may be too many to stay in the cache anyway.
std::array<bool, 3> reversible_axis(const ir::Kernel& scheduled) {
  constexpr double kManyCells = 1 << 20;
  double cells = 1;
  std::size_t outermost = 0;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    cells *= static_cast<double>(scheduled.grid[axis].high);
    if (std::cmp_greater(scheduled.grid[axis].high, scheduled.group.tile[axis])) outermost = axis;
  }
  std::array<bool, 3> reversible{};
  reversible[outermost] = cells >= kManyCells;
  return reversible;
}

void require_operations(const ir::Kernel& scheduled, const ComputeTarget& target) {
  ir::walk(scheduled.body, [&](const ir::Instruction& instruction) {
    if (instruction.op == ir::Op::fma && target.quirks.unfused_fma)
      backend::decline("the kernel needs an f64 fma that rounds once, which the driver lacks");
    if (!is_read_modify_write(instruction) || target.f64_atomics) return;
    if (const ir::Element element = scheduled.inputs[instruction.input()].element; size_of(element) == 8)
      backend::decline("it has no atomics on {}, only plain reads and writes", name_of(element));
  });
}

/// Finds the axes along which a long launch of the step must be cut, since a shader has the origin only of those.
void allow_cuts(ComputeStep& step, ComputeOptions& options, const ir::Kernel& scheduled, const Pace& pace) {
  const auto groups = [&](std::size_t axis) {
    return std::ceil(static_cast<double>(scheduled.grid[axis].high) / step.tile[axis]);
  };
  double instructions = step.workload.instructions * step.invocations * groups(0) * groups(1) * groups(2);
  while (step.whole_axes > 0 && pace.may_cut(instructions)) {
    const std::size_t axis = --step.whole_axes;
    options.split[axis] = options.split[axis] || groups(axis) > 1;
    instructions /= groups(axis);
  }
}

/// `scheduled` is one of the launches for `kernel`.
void add_step(ComputePlan& plan, const ir::Kernel& kernel, const ir::Kernel& scheduled, const ComputeTarget& target) {
  GuardedKernel guarded = work_around_quirks(scheduled, target.quirks);
  const ir::Features features = features_of(guarded.kernel);
  plan.needs.i64 = plan.needs.i64 || features.i64;
  plan.needs.f64 = plan.needs.f64 || features.f64;
  plan.needs.local_bytes = std::max(plan.needs.local_bytes, features_of(scheduled).local_bytes);
  if (target.quirks.cut_loops) plan.loop_iterations = std::max(plan.loop_iterations, most_iterations(scheduled));
  require_operations(scheduled, target);

  ComputeStep& step =
      plan.steps.emplace_back(ComputeStep{.tile = scheduled.group.tile,
                                          .invocations = scheduled.group.invocations,
                                          .workload = Workload::of(kernel, most_instructions(guarded.kernel))});
  ComputeOptions options{.push_words = target.push_words,
                         .tally = target.quirks.silent_resets,
                         .slow_components = target.quirks.slow_components,
                         .narrow_storage = target.narrow_storage};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const ir::Bounds cells = scheduled.grid[axis];
    if (cells.fixed()) step.fixed_grid[axis] = static_cast<std::uint32_t>(cells.low);
    options.split[axis] = cells.high > std::int64_t{target.groups[axis]} * step.tile[axis];
  }
  allow_cuts(step, options, scheduled, target.pace);
  if (target.push_words >= 4) options.reversible = step.reversible = reversible_axis(scheduled);
  for (std::size_t axis = 0; axis < 3; ++axis) options.split[axis] = options.split[axis] || options.reversible[axis];
  for (const int width : target.preserving_widths) {
    if (width == 32 || features.f64) options.preserving_widths.push_back(width);
  }
  for (const ir::Output& output : scheduled.outputs) step.outputs.push_back(output.element);
  step.added_scalars = std::move(guarded.added_scalars);
  step.shader = target.emit(guarded.kernel, options);
}

}  // namespace

ComputePlan plan_compute(const ir::Kernel& kernel, const Schedule& schedule, const ComputeTarget& target) {
  return emit_launches(kernel, plan_launches(kernel, schedule, target.model, target.quirks.arithmetic()), target);
}

ComputePlan emit_launches(const ir::Kernel& kernel, const LaunchSequence& scheduled, const ComputeTarget& target) {
  ComputePlan plan{.inputs = static_cast<std::uint32_t>(kernel.inputs.size()),
                   .scalars = static_cast<std::uint32_t>(kernel.scalars.size()),
                   .groups = target.groups,
                   .summary = scheduled.summary};
  for (const ir::Kernel& launch : scheduled.launches)
    add_step(plan, kernel, expand_atomics(launch, {target.float_atomics, target.narrow_storage}), target);
  return plan;
}

}  // namespace polykern::gpu
