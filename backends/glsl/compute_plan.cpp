#include "backends/glsl/compute_plan.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "backends/gpu/lower/expand_atomics.hpp"
#include "backends/gpu/quirks/hide_offsets.hpp"
#include "backends/gpu/schedule/plan.hpp"
#include "ir/analysis/most_work.hpp"
#include "ir/verify.hpp"

namespace polykern::glsl {
namespace {

/// The outermost axis, if the results may be too many to stay in the cache anyway.
std::array<bool, 3> axis_to_turn(const ir::Kernel& scheduled) {
  constexpr double kManyCells = 1 << 20;
  double cells = 1;
  std::size_t outermost = 0;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    cells *= static_cast<double>(scheduled.grid[axis].high);
    if (std::cmp_greater(scheduled.grid[axis].high, scheduled.group.tile[axis])) outermost = axis;
  }
  std::array<bool, 3> turns{};
  turns[outermost] = cells >= kManyCells;
  return turns;
}

/// `instructions` is the most that the whole launch may run.
void add_step(ComputePlan& plan, const ir::Kernel& scheduled, const ComputeTarget& target, double instructions) {
  const ir::Features features = features_of(scheduled);
  plan.needs.i64 = plan.needs.i64 || features.i64;
  plan.needs.f64 = plan.needs.f64 || features.f64;
  plan.needs.local_bytes = std::max(plan.needs.local_bytes, features.local_bytes);
  if (target.behaviour.loop_budget) plan.loop_passes = std::max(plan.loop_passes, most_loop_passes(scheduled));
  ir::walk(scheduled.body, [&](const ir::Instruction& instruction) {
    if (instruction.op != ir::Op::fma || target.behaviour.fused_fma) return;
    throw backend::Error(POLYKERN_UNSUPPORTED, "the kernel needs an f64 fma that rounds once, which the driver lacks");
  });

  ComputeStep& step =
      plan.steps.emplace_back(ComputeStep{.tile = scheduled.group.tile, .invocations = scheduled.group.invocations});
  ComputeOptions options{.push_words = target.push_words, .f64_atomics = target.f64_atomics};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const ir::Bounds cells = scheduled.grid[axis];
    if (cells.fixed()) step.fixed_grid[axis] = static_cast<std::uint32_t>(cells.low);
    options.split[axis] = cells.high > std::int64_t{target.groups[axis]} * step.tile[axis];
  }
  // A shader has the origin only of those axes that may be cut.
  while (step.whole_axes > 0 && instructions > target.sure_instructions) {
    const std::size_t axis = --step.whole_axes;
    const double groups = std::ceil(static_cast<double>(scheduled.grid[axis].high) / step.tile[axis]);
    options.split[axis] = options.split[axis] || groups > 1;
    instructions /= groups;
  }
  if (target.push_words >= 4) options.turns = step.turns = axis_to_turn(scheduled);
  for (std::size_t axis = 0; axis < 3; ++axis) options.split[axis] = options.split[axis] || options.turns[axis];
  for (const int width : target.preserving_widths) {
    if (width == 32 || features.f64) options.preserving_widths.push_back(width);
  }
  for (const ir::Output& output : scheduled.outputs) step.outputs.push_back(output.element);
  const ir::Kernel hidden = target.hides_offsets ? gpu::hide_offsets(scheduled) : scheduled;
  const LegalKernel guarded = guard_for(hidden, target.behaviour);
  step.added_scalars.assign(hidden.scalars.size() - scheduled.scalars.size(), 0);
  step.added_scalars.insert(step.added_scalars.end(), guarded.added_scalars.begin(), guarded.added_scalars.end());
  verify(guarded.kernel, ir::Form::scheduled);
  step.shader = emit_compute(guarded.kernel, options);
}

}  // namespace

ComputePlan plan_compute(const ir::Kernel& kernel, const gpu::Schedule& schedule, const ComputeTarget& target) {
  const gpu::Plan scheduled = make_plan(gpu::expand_atomics(kernel, target.float_atomics), schedule, target.machine,
                                        arithmetic_of(target.behaviour));
  ComputePlan plan{.inputs = static_cast<std::uint32_t>(kernel.inputs.size()),
                   .scalars = static_cast<std::uint32_t>(kernel.scalars.size()),
                   .groups = target.groups,
                   .summary = scheduled.summary,
                   .workload = gpu::Workload::of(kernel)};
  double instructions = plan.workload.instructions;
  for (const ir::Bounds cells : kernel.grid) instructions *= static_cast<double>(cells.high);
  for (const ir::Kernel& launch : scheduled.launches) add_step(plan, launch, target, instructions);
  return plan;
}

std::uint64_t Dispatches::cells() const { return std::uint64_t{grid(step_, 0)} * grid(step_, 1) * grid(step_, 2); }

std::vector<std::uint32_t> Dispatches::control_words() const {
  std::vector<std::uint32_t> words(kStatusWords);
  for (const Parameter& parameter : std::span(step_.shader.parameters).subspan(step_.shader.pushed)) {
    words.push_back(word(parameter, {}, false));
  }
  return words;
}

void Dispatches::for_each(gpu::Pacer& pacer, gpu::Timings& timings, gpu::Submitter& device, const Dispatch& dispatch,
                          bool backward) const {
  const gpu::Extent all{groups(0), groups(1), groups(2)};
  // How many groups come before the second along each axis, and then the count of all.
  const std::array<std::uint64_t, 4> strides{1, all[0], std::uint64_t{all[0]} * all[1],
                                             std::uint64_t{all[0]} * all[1] * all[2]};
  const std::uint64_t unit = strides[step_.whole_axes];
  const auto [x, y, z] = launch_.grid();
  const gpu::Job job{plan_.workload,    launch_,
                     timings,           static_cast<double>(x) * y * z,
                     strides[3] / unit, static_cast<double>(unit) * step_.invocations};
  pacer.run(job, device, [&](std::uint64_t begin, std::uint64_t end) {
    for (std::uint64_t next = begin * unit, last = end * unit; next < last;) {
      // The largest box from here: whole planes, or whole rows, or part of one.
      std::size_t along = 2;
      while (next % strides[along] != 0 || last - next < strides[along]) --along;
      gpu::Extent first{};
      gpu::Extent beyond = all;
      for (std::size_t axis = along; axis < 3; ++axis) {
        first[axis] = static_cast<std::uint32_t>(next / strides[axis] % all[axis]);
        beyond[axis] = first[axis] + 1;
      }
      beyond[along] = static_cast<std::uint32_t>(
          std::min<std::uint64_t>(first[along] + (last - next) / strides[along], all[along]));
      cover(first, beyond, dispatch, backward);
      next += (beyond[along] - first[along]) * strides[along];
    }
  });
}

void Dispatches::cover(gpu::Extent first, gpu::Extent end, const Dispatch& dispatch, bool backward) const {
  std::vector<std::uint32_t> pushed(step_.shader.pushed);
  for (gpu::Extent origin = first;;) {
    gpu::Extent box{};
    for (std::size_t axis = 0; axis < 3; ++axis) box[axis] = std::min(end[axis] - origin[axis], plan_.groups[axis]);
    for (std::size_t index = 0; index < pushed.size(); ++index)
      pushed[index] = word(step_.shader.parameters[index], origin, backward);
    dispatch(pushed, box);

    // On to the next box, as an odometer goes.
    std::size_t axis = 0;
    for (; axis < 3 && origin[axis] + box[axis] == end[axis]; ++axis) origin[axis] = first[axis];
    if (axis == 3) return;
    origin[axis] += box[axis];
  }
}

std::uint32_t Dispatches::grid(const ComputeStep& step, std::size_t axis) const {
  return step.fixed_grid[axis] != 0 ? step.fixed_grid[axis] : static_cast<std::uint32_t>(launch_.grid()[axis]);
}

std::uint32_t Dispatches::length(std::uint32_t input, std::uint32_t axis) const {
  if (input < plan_.inputs) return static_cast<std::uint32_t>(launch_.shape(input)[axis]);
  auto writer = plan_.steps.begin();
  for (std::size_t end = plan_.inputs + writer->outputs.size(); end <= input; end += writer->outputs.size()) ++writer;
  return grid(*writer, 2 - axis);
}

std::uint32_t Dispatches::word(const Parameter& parameter, gpu::Extent origin, bool backward) const {
  const auto [kind, index, part] = parameter;
  switch (kind) {
    case Parameter::Kind::origin:
      return backward && step_.turns[index] ? groups(index) - 1 - origin[index] : origin[index];
    case Parameter::Kind::step: return backward ? UINT32_MAX : 1;
    case Parameter::Kind::one: return std::bit_cast<std::uint32_t>(1.0F);
    case Parameter::Kind::grid: return grid(step_, index);
    case Parameter::Kind::length: return length(index, part);
    default: {
      const std::uint64_t bits =
          index < plan_.scalars ? launch_.scalar(index) : step_.added_scalars[index - plan_.scalars];
      return static_cast<std::uint32_t>(bits >> (32 * part));
    }
  }
}

}  // namespace polykern::glsl
