#include "backends/cpu/schedule/strip_plan.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <type_traits>
#include <utility>

#include "backends/common/errors.hpp"
#include "backends/cpu/schedule/costs.hpp"
#include "backends/cpu/schedule/share_terms.hpp"
#include "backends/cpu/schedule/strip_sizes.hpp"

namespace polykern::cpu {
namespace {

bool is_forced(const ir::Program& program, Optimize optimize) {
  return optimize == Optimize::always || program.shuffle != 0;
}

/// Calls `work` once for each kernel, and gives its result for each stage.
template <typename Work>
auto for_each_kernel(const ir::Program& program, const Work& work) {
  std::vector<std::invoke_result_t<Work, const ir::Kernel&>> results;
  for (const ir::Stage& stage : program.stages) {
    const auto first = static_cast<std::size_t>(std::ranges::find(program.stages, stage.kernel, &ir::Stage::kernel) -
                                                program.stages.begin());
    results.push_back(first < results.size() ? results[first] : work(*stage.kernel));
  }
  return results;
}

/// As far as they are known before a strategy is chosen.
std::vector<StageFacts> facts_of(const ir::Program& program, const InstructionSet& isa) {
  return for_each_kernel(program, [&](const ir::Kernel& kernel) {
    return StageFacts{.footprints = ir::footprints(kernel),
                      .cycles = (1 + cycles_of(kernel)) / isa.lanes(),
                      .step = ends_soon(kernel) ? std::int64_t{4} * isa.lanes() : 0};
  });
}

void add_facts(StageFacts& facts, const ScheduledKernel& scheduled) {
  facts.merges = static_cast<std::uint32_t>(scheduled.merges.size());
  if (facts.merges < 2) facts.granule.at(1 + facts.merges) = scheduled.strategy.cells.rows;
  if (scheduled.strategy.tiled) facts.step = 0;
}

std::vector<Cut> choose_cuts(const ir::Program& program, const std::vector<StageFacts>& facts,
                             const InstructionSet& isa, Optimize optimize) {
  std::vector<Cut> cuts;
  for (auto axis = static_cast<std::uint32_t>(ir::grid_rank(program, program.stages.back())); axis-- > 0;) {
    if (std::optional<Cut> cut = cut_along(program, facts, axis)) cuts.push_back(std::move(*cut));
  }
  if (cuts.empty()) backend::decline("on every axis, a part of the result may need all of an intermediate");
  cuts = is_forced(program, optimize) ? sized_at_random(program, facts, std::move(cuts))
                                      : sized_for_cache(program, facts, std::move(cuts), isa);
  if (const auto sliding = std::ranges::find_if(cuts, &Cut::slides); sliding != cuts.end())
    std::rotate(sliding, sliding + 1, cuts.end());
  return cuts;
}

/// Rows start on a cache line, and are an odd number of lines apart, so that those below each other do not compete for
/// one set of the cache.
std::int64_t padded_row(std::int64_t cells) {
  constexpr std::int64_t kShortRow = 64;
  return cells <= kShortRow || cells > INT32_MAX / 2 ? cells : (ceil_div(cells, kCellsInLine) | 1) * kCellsInLine;
}

Window window_of(const ir::Program& program, const std::vector<Cut>& cuts, std::size_t stage, const StageFacts& facts) {
  const std::array<ir::Bounds, 3>& grid = program.stages[stage].kernel->grid;
  Window window{.rank = ir::grid_rank(program, program.stages[stage])};
  if (grid[0].fixed()) window.axes[0].extent = grid[0].high;
  for (const Cut& cut : cuts) {
    const Span& span = cut.spans[stage];
    std::int64_t extent = cut.held(stage);
    // With rows of one length, the steps of a repeated stencil share their code.
    for (std::size_t other = 0; span.axis == 0 && other < cut.spans.size(); ++other) {
      if (cut.spans[other].scale == span.scale) extent = std::max(extent, cut.held(other));
    }
    const std::int64_t longest = rounded_up(grid.at(span.axis).high, facts.granule.at(span.axis));
    window.axes.at(span.axis) = {cut.slides && span.history > 0 ? WindowAxis::Kind::folded : WindowAxis::Kind::shifted,
                                 std::clamp<std::int64_t>(extent, 1, longest)};
  }
  window.axes[0].extent = padded_row(window.axes[0].extent);
  return window;
}

/// A window takes over the memory of one whose last reader has run, unless that is a ring, which outlives the strip.
std::vector<std::optional<std::size_t>> share_memory(const ir::Program& program, const std::vector<StagePlan>& stages) {
  const ir::Uses uses(program);
  std::vector<std::optional<std::size_t>> memory_of(program.tensors.size());
  std::vector<std::size_t> last_use;
  for (std::size_t stage = 0; stage < stages.size(); ++stage) {
    if (!stages[stage].window) continue;
    const bool is_ring =
        std::ranges::count(stages[stage].window->axes, WindowAxis::Kind::folded, &WindowAxis::kind) > 0;
    for (const ir::TensorId tensor : program.stages[stage].outputs) {
      auto free = std::ranges::find_if(last_use, [&](std::size_t last) { return last < stage && !is_ring; });
      if (free == last_use.end()) free = last_use.emplace(free);
      const std::size_t last_reader = uses.consumers[tensor].empty() ? stage : uses.consumers[tensor].back();
      *free = is_ring ? stages.size() : last_reader;
      memory_of[tensor] = static_cast<std::size_t>(free - last_use.begin());
    }
  }
  return memory_of;
}

std::string describe(const StripPlan& plan) {
  std::vector<std::string> sizes;
  sizes.reserve(plan.cuts.size());
  for (const Cut& cut : plan.cuts)
    sizes.push_back(
        fmt::format("{} along {}{}", cut.tile, "xyz"[cut.spans.back().axis], cut.slides ? ", sliding" : ""));
  std::string text = fmt::format("{} stages in strips of {}", plan.stages.size(), fmt::join(sizes, " and "));
  for (std::size_t index = 0; index < plan.launches.size(); ++index) {
    const std::string& summary = plan.launches[index].summary;
    if (index == 0 || summary != plan.launches[index - 1].summary) text += "; " + summary;
  }
  return text;
}

}  // namespace

void require_strips(const ir::Program& program, const InstructionSet& isa, Optimize optimize, int threads) {
  if (optimize == Optimize::off) backend::decline("optimize is off");
  const std::vector<StageFacts> facts = facts_of(program, isa);
  const std::vector<Cut> cuts = choose_cuts(program, facts, isa, optimize);
  if (!is_forced(program, optimize)) require_gain(program, facts, cuts, threads);
}

StripPlan plan_strips(const ir::Program& given, const InstructionSet& isa, Optimize optimize) {
  StripPlan plan{.program = share_terms(given)};
  const ir::Program& program = plan.program;
  const std::vector<ScheduledKernel> scheduled =
      for_each_kernel(program, [&](const ir::Kernel& kernel) { return schedule_stage(kernel, isa, optimize); });
  std::vector<StageFacts> facts = facts_of(program, isa);
  for (std::size_t stage = 0; stage < facts.size(); ++stage) add_facts(facts[stage], scheduled[stage]);

  plan.cuts = choose_cuts(program, facts, isa, optimize);
  plan.prefetched = strip_inputs(program, facts, plan.cuts);
  const double pace = pace_of_reading(program, facts, plan.cuts, plan.prefetched);
  const ir::Uses uses(program);
  std::vector<std::pair<const ir::Kernel*, StageSetting>> planned;
  for (std::size_t index = 0; const ir::Stage& stage : program.stages) {
    const auto cuts_rows = [&](const Cut& cut) { return cut.spans[index].axis == facts[index].merges; };
    StageSetting setting{.cuts_rows = std::ranges::any_of(plan.cuts, cuts_rows), .pace = pace};
    auto& [inputs, outputs] = setting.windows;
    for (const ir::TensorId input : stage.inputs)
      inputs.push_back(uses.producer[input] ? plan.stages[*uses.producer[input]].window : std::nullopt);
    if (!is_sink(uses, stage)) outputs = window_of(program, plan.cuts, index, facts[index]);
    const auto twin = std::ranges::find(planned, std::pair(stage.kernel.get(), setting));
    plan.stages.push_back({static_cast<std::size_t>(twin - planned.begin()), outputs});
    if (twin == planned.end()) {
      plan.launches.push_back(plan_stage(scheduled[index], isa, setting));
      planned.emplace_back(stage.kernel.get(), setting);
    }
    ++index;
  }
  plan.memory_of = share_memory(program, plan.stages);
  plan.summary = describe(plan);
  return plan;
}

}  // namespace polykern::cpu
