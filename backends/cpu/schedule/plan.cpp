#include "backends/cpu/schedule/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "backends/common/backend.hpp"
#include "backends/cpu/schedule/costs.hpp"
#include "backends/cpu/schedule/lanes/merge_rows.hpp"
#include "backends/cpu/schedule/schedules.hpp"
#include "ir/atomics.hpp"
#include "ir/lower/maths/fuse_operations.hpp"
#include "ir/transform/simplify/remove_dead.hpp"

namespace polykern::cpu {
namespace {

bool has_short_rows(const ir::Kernel& kernel, const Target& target) {
  const auto& [x, y, z] = kernel.grid;
  return x.high * 2 <= std::int64_t{target.lanes()} && (y.high > 1 || z.high > 1) && can_merge_rows(kernel);
}

/// Schedules run a cell's code out of its order, in parts, or again at an edge, and count on there being an output.
bool takes_schedules(const ir::Kernel& kernel) { return !kernel.outputs.empty() && !ir::changes_inputs(kernel); }

/// The first that suits the kernel. Rows that are short, and share nothing, are merged on the way.
Schedule choose(ir::Kernel& kernel, const Machine& machine, unsigned& merges) {
  const bool free = takes_schedules(kernel);
  if (std::optional<Schedule> product = free ? as_product(kernel, machine) : std::nullopt) return std::move(*product);
  for (; has_short_rows(kernel, machine.target); ++merges) kernel = merge_rows(kernel);
  if (!free) return {.notes = {"it changes an argument"}};
  for (const auto attempt : {as_reduction, as_comparison, as_column_walk, as_transpose, as_stencil}) {
    if (std::optional<Schedule> schedule = attempt(kernel, machine)) return std::move(*schedule);
  }
  Schedule plain{.cells = {.may_stream = true}};
  if (const std::optional<std::string> reason = why_plain(kernel)) plain.notes = {*reason};
  return plain;
}

Plan make_plan(const ir::Kernel& kernel, const Target& target, Optimize optimize) {
  Plan plan{.depth = static_cast<std::int32_t>(kernel.grid[2].high),
            .cycles_a_cell = (1 + cycles_of(kernel.body, ir::Ranges(kernel))) / target.lanes()};
  ir::Kernel merged = kernel;
  Schedule schedule = optimize == Optimize::off
                          ? Schedule{.cells = {.vectors = 1, .inlines = false}, .notes = {"optimize is off"}}
                          : choose(merged, {target, optimize == Optimize::always}, plan.merges);
  plan.tiled = std::move(schedule.tiled);
  schedule.cells.ragged = plan.tiled.has_value();
  plan.sweeps.push_back(make_sweep(plan.tiled ? plan.tiled->cells : merged, target, schedule.cells));
  for (std::size_t index = 0; index < schedule.helpers.size(); ++index) {
    ir::Kernel& helper = plan.tiled->helpers[index].kernel;
    helper.inputs = plan.tiled->cells.inputs;
    plan.sweeps.push_back(make_sweep(helper, target, schedule.helpers[index]));
    if (schedule.helpers[index].rows > 1) plan.sweeps.push_back(make_sweep(helper, target, {.vectors = 0}));
  }

  const Sweep& cells = plan.sweeps.front();
  if (plan.merges > 0) schedule.notes.emplace_back("merged short rows");
  if (cells.streams.high > 0)
    schedule.notes.emplace_back(cells.streams.fixed() ? "streamed stores" : "streamed stores if large");
  plan.summary = fmt::format("{} x {} cells a step", cells.rows, cells.step);
  for (const std::string& note : schedule.notes) plan.summary += ", " + note;
  return plan;
}

/// A group is run as one cell, in which every value is the same for all lanes, and so a scalar.
Plan plan_of_groups(const ir::Kernel& kernel, const Target& target) {
  if (kernel.group.invocations > 1 || kernel.grid[2].high > 1) {
    throw backend::Error(POLYKERN_UNSUPPORTED, "it runs only groups of one invocation, on a grid of two axes");
  }
  return {.sweeps = {make_sweep(kernel, target, {.vectors = 0})}, .summary = "one group at a time on each core"};
}

}  // namespace

ir::Coordinates Plan::merged(ir::Coordinates grid) const {
  for (unsigned merge = 0; merge < merges; ++merge) grid = {grid[0] * grid[1], grid[2], 1};
  return grid;
}

std::vector<Plan> make_plans(const ir::Kernel& written, const Target& target, Optimize optimize) {
  if (std::ranges::any_of(written.slots, [](const ir::Slot& slot) { return slot.length > kMaxLocalLength; })) {
    throw backend::Error(POLYKERN_UNSUPPORTED, fmt::format("a local array has over {} elements", kMaxLocalLength));
  }
  // What may be fused shows only in the whole kernel, which a schedule cuts into parts.
  const ir::Kernel kernel =
      ir::remove_dead(ir::fuse_operations(written, target.fma ? ir::Fma::fused : ir::Fma::absent));
  if (kernel.scheduled()) return {plan_of_groups(kernel, target)};
  std::vector<Plan> plans;

  const auto halves = optimize != Optimize::off && takes_schedules(kernel)
                          ? as_two_launches(kernel, {target, optimize == Optimize::always})
                          : std::nullopt;
  for (const ir::Kernel& launched : halves ? std::span<const ir::Kernel>(*halves) : std::span(&kernel, 1)) {
    plans.push_back(make_plan(launched, target, optimize));
  }
  return plans;
}

}  // namespace polykern::cpu
