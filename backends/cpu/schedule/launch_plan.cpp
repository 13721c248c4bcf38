#include "backends/cpu/schedule/launch_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "backends/common/errors.hpp"
#include "backends/cpu/schedule/costs.hpp"
#include "backends/cpu/schedule/lanes/passes.hpp"
#include "backends/cpu/schedule/lanes/tuples.hpp"
#include "backends/cpu/schedule/ragged/passes.hpp"
#include "backends/cpu/schedule/strategies.hpp"
#include "ir/analysis/changes.hpp"
#include "ir/analysis/cost.hpp"
#include "ir/atomics.hpp"
#include "ir/lower/maths/passes.hpp"
#include "ir/transform/changes.hpp"
#include "ir/transform/iterations.hpp"
#include "ir/transform/products/matrix_product.hpp"
#include "ir/transform/simplify/passes.hpp"
#include "ir/verify.hpp"

namespace polykern::cpu {
namespace {

bool has_short_rows(const ir::Kernel& kernel, const InstructionSet& isa) {
  const auto& [x, y, z] = kernel.grid;
  return x.high * 2 <= std::int64_t{isa.lanes()} && (y.high > 1 || z.high > 1) && can_merge_rows(kernel);
}

/// Strategies run a cell's code out of its order, in parts, or again at an edge, and count on there being an output.
bool takes_strategies(const ir::Kernel& kernel) { return !kernel.outputs.empty() && !ir::changes_inputs(kernel); }

/// Whether the ends of the rows cost much beside their middles, and no strategy would want the rows kept.
bool has_seams_to_spare(const ir::Kernel& kernel, const StrategyContext& context) {
  constexpr std::int64_t kLongRow = 256;
  return kernel.grid[0].high < kLongRow && !context.in_group && takes_strategies(kernel) && !ir::has_loops(kernel.body);
}

/// A kernel with atomics may still run one cell at a time, which pays where lanes would stand idle in a loop.
Strategy for_changes(const ir::Kernel& kernel, const StrategyContext& context) {
  if (ir::has_loops(kernel.body) && kernel.grid[0].high * 2 <= std::int64_t{context.isa.lanes()})
    return noted({.cells = {.cell_by_cell = true}}, "too few cells for a vector");
  return as_ragged_rows(kernel, context).value_or(Strategy{});
}

/// The first that suits the kernel. Rows that are short, and share nothing, are merged on the way.
Strategy choose(ir::Kernel& kernel, const StrategyContext& context, std::vector<RowMerge>& merges) {
  if (const unsigned count = has_seams_to_spare(kernel, context) ? seamless_merges(kernel) : 0) {
    for (; merges.size() < count; merges.push_back(RowMerge::end_to_end)) kernel = merge_rows(kernel);
    return {.cells = {.may_stream = true}};
  }
  for (; suits_unrolled_rows(kernel, context); merges.push_back(RowMerge::into_cell)) kernel = unroll_rows(kernel);
  const bool free = takes_strategies(kernel);
  if (std::optional<Strategy> product = free ? as_product(kernel, context) : std::nullopt) return std::move(*product);
  for (; has_short_rows(kernel, context.isa); merges.push_back(RowMerge::end_to_end)) kernel = merge_rows(kernel);
  if (!free) return noted(for_changes(kernel, context), "it changes an argument");
  if (std::optional<ir::Kernel> counted = count_float_loops(kernel); counted && has_ragged_loops(*counted))
    kernel = std::move(*counted);
  for (const auto attempt : {as_ragged_rows, as_reduction, as_comparison, as_column_walk, as_transpose, as_stencil}) {
    if (std::optional<Strategy> strategy = attempt(kernel, context)) return std::move(*strategy);
  }
  Strategy plain{.cells = {.may_stream = true}};
  if (const std::optional<std::string> reason = why_plain(kernel)) plain.notes = {*reason};
  return plain;
}

/// Whether the largest launch takes no longer than it does to start one.
bool is_brief(const ScheduledKernel& scheduled, const InstructionSet& isa) {
  constexpr double kMostCycles = 600;
  const ir::Kernel& kernel = scheduled.kernel;
  const auto& [x, y, z] = kernel.grid;
  const std::int64_t steps_in_row = scheduled.strategy.cells.cell_by_cell ? x.high : ceil_div(x.high, isa.lanes());
  const double steps = static_cast<double>(steps_in_row) * static_cast<double>(y.high * z.high);
  return steps <= kMostCycles && steps * (1 + cycles_of(kernel)) <= kMostCycles && ends_soon(kernel);
}

ScheduledKernel schedule(ir::Kernel kernel, const InstructionSet& isa, Optimize optimize, bool in_group = false) {
  ScheduledKernel scheduled{.kernel = std::move(kernel)};
  scheduled.strategy = optimize == Optimize::off
                           ? noted({.cells = {.vectors = 1, .inlines = false}}, "optimize is off")
                           : choose(scheduled.kernel, {isa, optimize == Optimize::always, in_group}, scheduled.merges);
  scheduled.brief = optimize == Optimize::on && !in_group && is_brief(scheduled, isa);
  return scheduled;
}

std::vector<InputChanges> input_changes(const ir::Kernel& kernel) {
  if (!ir::changes_inputs(kernel)) return {};
  const ir::Ranges ranges(kernel);
  std::vector<InputChanges> changes;
  for (const ir::ChangedInput& change : ir::changes_of(kernel)) {
    const double atomics = ir::total_cost(kernel.body, [&](const ir::Instruction& instruction, double inside) {
      if (ir::is_atomic(instruction.op)) return instruction.input() == change.input ? 1.0 : 0.0;
      return is_loop(instruction) ? iterations_of(instruction, ranges) * inside : inside;
    });
    changes.push_back({change.input, change.accumulation, change.owned, atomics});
  }
  return changes;
}

LaunchPlan plan_launch(ScheduledKernel scheduled, const InstructionSet& isa, const StageSetting& setting = {}) {
  const Windows& windows = setting.windows;
  auto& [kernel, merges, strategy, brief] = scheduled;
  LaunchPlan plan{.merges = merges,
                  .tiled = std::move(strategy.tiled),
                  .changes = input_changes(kernel),
                  .windows = windows.inputs.size(),
                  .cycles_per_cell = (1 + cycles_of(kernel)) / isa.lanes(),
                  .brief = brief};
  if (plan.tiled && plan.tiled->loop_bounds) ir::verify(*plan.tiled->loop_bounds, ir::Form::structured);
  strategy.cells.ragged = plan.tiled || setting.cuts_rows;
  strategy.cells.may_repeat_cells = !strategy.cells.ragged && !ir::changes_inputs(kernel);
  strategy.cells.may_drop_loops = brief && !strategy.cells.ragged;
  strategy.cells.pace = setting.pace;
  strategy.cells.windows = windows;
  strategy.cells.footprints = Footprints::kept;
  plan.nests.push_back(make_loop_nest(plan.tiled ? plan.tiled->cells : kernel, isa, strategy.cells));
  for (std::size_t index = 0; LoopNestOptions & options : strategy.helpers) {
    ir::Kernel& helper = plan.tiled->helpers[index++].kernel;
    helper.inputs = plan.tiled->cells.inputs;
    options.pace = setting.pace;
    options.windows.inputs = windows.inputs;
    plan.nests.push_back(make_loop_nest(helper, isa, options));
    if (options.rows > 1) plan.nests.push_back(make_loop_nest(helper, isa, {.vectors = 0, .windows = options.windows}));
  }

  const LoopNest& cells = plan.nests.front();
  if (!plan.merges.empty())
    strategy.notes.emplace_back(plan.merges.front() == RowMerge::into_cell ? "a short row in each lane"
                                                                           : "merged short rows");
  if (cells.streams.high > 0)
    strategy.notes.emplace_back(cells.streams.fixed() ? "streamed stores" : "streamed stores if large");
  plan.summary = fmt::format("{} x {} cells a step", cells.rows, cells.step);
  for (const std::string& note : strategy.notes) plan.summary += ", " + note;
  return plan;
}

/// A group is run as one cell.
LaunchPlan plan_of_groups(const ir::Kernel& kernel, const InstructionSet& isa) {
  if (kernel.group.invocations > 1) backend::decline("it runs only groups of one invocation");
  return {.nests = {make_loop_nest(kernel, isa, {.cell_by_cell = true})},
          .summary = "one group at a time on each core"};
}

ir::Kernel prepared(const ir::Kernel& written, const InstructionSet& isa) {
  if (std::ranges::any_of(written.slots, [](const ir::Slot& slot) { return slot.length > kMaxLocalLength; })) {
    backend::decline("a local array has over {} elements", kMaxLocalLength);
  }
  // What may be fused shows only in the whole kernel, which a schedule cuts into parts.
  return ir::remove_dead(ir::fuse_operations(written, isa.fma ? ir::Fma::fused : ir::Fma::absent));
}

std::optional<LaunchPlan> plan_of_contraction(const ir::Kernel& written, const InstructionSet& isa, Optimize optimize) {
  const std::optional<ir::Kernel> product = optimize != Optimize::off ? ir::as_matrix_product(written) : std::nullopt;
  if (!product) return std::nullopt;
  ir::Kernel kernel = prepared(*product, isa);
  std::optional<Strategy> strategy = as_product(kernel, {isa, optimize == Optimize::always});
  if (!strategy) return std::nullopt;
  LaunchPlan plan = plan_launch({.kernel = std::move(kernel), .strategy = std::move(*strategy)}, isa);
  plan.grid = {static_cast<std::int32_t>(product->grid[0].low), static_cast<std::int32_t>(product->grid[1].low),
               static_cast<std::int32_t>(product->grid[2].low)};
  plan.summary.insert(0, fmt::format("as {}, ", ir::describe_product(*product)));
  return plan;
}

std::vector<LaunchPlan> plan_cells(const ir::Kernel& written, const InstructionSet& isa, Optimize optimize) {
  if (std::optional<LaunchPlan> plan = plan_of_contraction(written, isa, optimize)) return {std::move(*plan)};
  const ir::Kernel kernel = prepared(written, isa);
  const auto halves = optimize != Optimize::off && takes_strategies(kernel)
                          ? as_two_launches(kernel, {isa, optimize == Optimize::always})
                          : std::nullopt;
  std::vector<LaunchPlan> plans;
  for (const ir::Kernel& launched : halves ? std::span<const ir::Kernel>(*halves) : std::span(&kernel, 1))
    plans.push_back(plan_launch(schedule(launched, isa, optimize), isa));
  if (halves) plans.front().parts = static_cast<std::int32_t>(halves->front().grid[2].high);
  return plans;
}

/// The loops before the first change get a launch of their own, if a strategy suits them.
std::vector<LaunchPlan> plan_changes(ir::Kernel kernel, const InstructionSet& isa, Optimize optimize) {
  std::vector<LaunchPlan> plans;
  if (const auto halves = ir::split_before_changes(kernel)) plans = plan_cells(halves->front(), isa, optimize);
  const auto has_strategy = [](const LaunchPlan& plan) {
    return plan.parts > 0 || plan.tiled || plan.nests.front().rows > 1 || plan.nests.front().lane_loops;
  };
  if (std::ranges::none_of(plans, has_strategy)) return plan_cells(kernel, isa, optimize);
  // A split reduction has scratch of its own, which comes before what the loops hand over.
  if (plans.size() > 1) kernel.inputs.resize(kernel.inputs.size() + plans.front().nests.front().own_outputs());
  plans.push_back(plan_cells(ir::split_before_changes(kernel)->back(), isa, optimize).front());
  return plans;
}

/// The same window, as a kernel sees it whose first two axes have been merged.
Window with_rows_merged(const Window& window, RowMerge merge) {
  const auto& [x, y, z] = window.axes;
  return {.rank = window.rank, .axes = {WindowAxis{y.kind, cells_for_row(merge, x.extent) * y.extent}, z, {}}};
}

}  // namespace

std::vector<LaunchPlan> plan_launches(const ir::Kernel& written, const InstructionSet& isa, Optimize optimize) {
  if (written.scheduled()) return {plan_of_groups(prepared(written, isa), isa)};
  if (optimize == Optimize::off || !ir::changes_inputs(written)) return plan_cells(written, isa, optimize);
  return plan_changes(ir::promote_elements(written), isa, optimize);
}

ScheduledKernel schedule_stage(const ir::Kernel& written, const InstructionSet& isa, Optimize optimize) {
  ScheduledKernel scheduled = schedule(prepared(written, isa), isa, optimize, true);
  // The last of a stencil's stacks moves up, and computes a row from what may have left the windows.
  if (scheduled.strategy.cells.lag != 0 && !ends_soon(written)) scheduled.strategy = {.cells = {.may_stream = true}};
  return scheduled;
}

LaunchPlan plan_stage(ScheduledKernel scheduled, const InstructionSet& isa, StageSetting setting) {
  Windows& windows = setting.windows;
  for (const RowMerge merge : scheduled.merges) {
    if (windows.outputs) windows.outputs = with_rows_merged(*windows.outputs, merge);
  }
  if (const std::optional<TiledKernel>& tiled = scheduled.strategy.tiled; windows.outputs && tiled && tiled->carry) {
    // A run never crosses the end of the ring that it writes.
    Window carried{.rank = 3, .axes = windows.outputs->axes};
    for (WindowAxis& axis : carried.axes) axis.kind = std::min(axis.kind, WindowAxis::Kind::shifted);
    windows.inputs.resize(*tiled->carry);
    windows.inputs.emplace_back(carried);
  }
  return plan_launch(std::move(scheduled), isa, setting);
}

}  // namespace polykern::cpu
