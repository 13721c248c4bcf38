#include "backends/cpu/schedule/schedules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <utility>

#include "backends/cpu/schedule/costs.hpp"
#include "backends/cpu/schedule/tiles/chunk_loop.hpp"
#include "backends/cpu/schedule/tiles/spread_loops.hpp"
#include "backends/cpu/schedule/tiles/stack_rows.hpp"
#include "backends/cpu/schedule/tiles/stage_values.hpp"
#include "ir/analysis/access_patterns.hpp"
#include "ir/analysis/reductions.hpp"
#include "ir/features.hpp"
#include "ir/transform/split_reduction.hpp"

namespace polykern::cpu {
namespace {

using ir::Op;
using Kind = ir::Stride::Kind;

constexpr ir::Axes kPlane = ir::kAlongX | ir::kAlongY;
/// Below this many cycles, the calls of helpers cost more than they save.
constexpr double kSmallestTiledCycles = 20'000;
/// As many rows as the processor's prefetching follows at once.
constexpr std::int32_t kStreams = 8;

/// As a size of a tile.
std::int32_t rounded(std::int64_t value, std::int64_t unit) {
  return static_cast<std::int32_t>(std::min(pieces(value, unit), INT32_MAX / unit) * unit);
}

template <typename Test>
bool any_read(const ir::Region& region, Test test) {
  bool found = false;
  ir::walk(region, [&](const ir::Instruction& read) { found = found || (read.op == Op::read && test(read)); });
  return found;
}

bool leaps(ir::Stride stride) { return stride.kind != Kind::uniform && !stride.dense(); }

/// Whether each lane has a stretch of memory of its own, which the loop runs along.
bool reads_own_rows(const ir::Instruction& loop, const ir::AccessPatterns& patterns) {
  return any_read(loop.regions[0], [&](const ir::Instruction& read) {
    return leaps(patterns.along_axis(read, 0)) && patterns.along_loop(read, loop).dense();
  });
}

/// Whether the lanes read side by side, and the loop takes them from row to row.
bool reads_down_columns(const ir::Instruction& loop, const ir::AccessPatterns& patterns) {
  return any_read(loop.regions[0], [&](const ir::Instruction& read) {
    return patterns.along_axis(read, 0).dense() && leaps(patterns.along_loop(read, loop));
  });
}

bool has_local_arrays(const ir::Kernel& kernel) { return ir::features_of(kernel).local_bytes > 0; }

bool is_worth_tiling(const ir::Kernel& kernel, const Machine& machine) {
  const double vectors = std::max(cell_count(kernel, &ir::Bounds::high) / machine.target.lanes(), 1.0);
  return machine.forced || vectors * cycles_of(kernel.body, ir::Ranges(kernel)) >= kSmallestTiledCycles;
}

/// The most turns that the leading loop can take, and at least 1.
std::int64_t most_turns(const ir::Kernel& kernel) {
  const ir::Ranges ranges(kernel);
  const ir::Instruction& loop = *leading_loop(kernel);
  return std::max<std::int64_t>(ranges.of(loop.operands[1]).high - ranges.of(loop.operands[0]).low, 1);
}

/// The first loop that all rows take alike, and in which they read the same things along x.
const ir::Instruction* loop_shared_by_rows(const ir::Kernel& kernel, const ir::AccessPatterns& patterns) {
  const ir::Instruction* found = nullptr;
  ir::walk(kernel.body, [&](const ir::Instruction& loop) {
    if (found != nullptr || loop.op != Op::for_) return;
    for (const ir::Instruction* around = &loop; around != nullptr; around = patterns.parent(*around)) {
      if ((patterns.flow(*around) & ir::kAlongY) != 0) return;
    }
    const auto is_shared = [&](const ir::Instruction& read) {
      return (patterns.axes(read.result) & kPlane) == ir::kAlongX && patterns.varies_in(loop, read.result);
    };
    if (any_read(loop.regions[0], is_shared)) found = &loop;
  });
  return found;
}

/// As many cells as have registers for their variables, beside those for what they share and a few to work in.
Shaping block_for(const ir::Kernel& kernel, const ir::Instruction& loop, const ir::AccessPatterns& patterns,
                  const Target& target) {
  // More rows that lie a power of two apart would not fit one set of the first cache.
  constexpr std::int64_t kMaxRows = 6;
  constexpr std::int64_t kMaxInstructions = 1500;
  std::vector<Op> own;
  std::int64_t shared = 0;
  ir::walk(loop.regions[0], [&](const ir::Instruction& instruction) {
    if (!instruction.result || instruction.op == Op::load) return;
    const ir::Axes axes = patterns.axes(instruction.result) & kPlane;
    if (axes == kPlane) own.push_back(instruction.op);
    if (axes == ir::kAlongX && instruction.op == Op::read) shared = std::min<std::int64_t>(shared + 1, 2);
  });
  const bool fuses = own == std::vector{Op::fma};
  const auto carried = std::max<std::int64_t>(std::ssize(ir::carried_slots(kernel, loop)), 1);
  const std::int64_t copies = kMaxInstructions / static_cast<std::int64_t>(ir::instruction_count(kernel.body));
  const std::int64_t height = kernel.grid[1].high;
  const auto rows_for = [&](std::int64_t vectors) {
    const std::int64_t spare = target.registers - (shared * (vectors + 1)) - (fuses ? 0 : 2);
    return std::clamp<std::int64_t>(std::min(spare / carried, copies) / vectors, 1, std::min(kMaxRows, height));
  };
  std::int64_t vectors = std::clamp<std::int64_t>(kernel.grid[0].high / target.lanes(), 1, target.registers / 8);
  while (vectors > 1 && rows_for(vectors) < std::min<std::int64_t>(3, height)) vectors /= 2;
  // Eight rows are better as two stacks of four than as six and two.
  const std::int64_t rows = pieces(height, pieces(height, rows_for(vectors)));
  return {.vectors = static_cast<unsigned>(vectors), .rows = static_cast<std::int32_t>(rows)};
}

/// What the rows share fills a quarter of the core's cache.
TileShape shape_for_panels(const ir::Kernel& kernel, const Shaping& block, const Machine& machine) {
  constexpr std::int64_t kBand = 48;
  const std::int64_t step = std::int64_t{*block.vectors} * machine.target.lanes();
  const std::int64_t width = rounded(kernel.grid[0].high, step);
  const auto panels = std::max<std::int64_t>(std::ssize(shared_in_loop(kernel, 1).values), 1);
  const std::int64_t room = machine.forced ? 2 * step * kCellsInLine : core_cache_bytes() / 4 / 4 / panels;
  const std::int64_t chunk = machine.forced ? kCellsInLine : std::clamp<std::int64_t>(room / width, 256, 1024);
  const std::int64_t turns =
      rounded(can_chunk_loop(kernel) ? std::min(most_turns(kernel), chunk) : most_turns(kernel), kCellsInLine);
  return {.columns = rounded(std::clamp(room / turns / step * step, step, width), step),
          .rows = rounded(machine.forced ? 1 : kBand, std::lcm(block.rows, kStreams)),
          .turns = static_cast<std::int32_t>(turns)};
}

/// Stages values, and says how their helper is to run: down a few rows of its input at a time, if it turns them round.
void stage(Schedule& schedule, const Target& target, const Staged& staged, std::array<Coverage, 2> axes,
           const char* note) {
  if (staged.values.empty()) return;
  schedule.tiled = stage_values(std::move(*schedule.tiled), staged, axes[0], axes[1]);
  const ir::Kernel& helper = schedule.tiled->helpers.back().kernel;
  const ir::AccessPatterns patterns(helper);
  const bool turns_round = any_read(helper.body, [&](const ir::Instruction& read) {
    return leaps(patterns.along_axis(read, 0)) && patterns.along_axis(read, 1).dense();
  });
  // A whole loop's turns need not be a multiple of anything.
  std::int32_t rows = std::max(static_cast<std::int32_t>(target.lanes()), kStreams);
  while (helper.grid[1].high % rows != 0) rows /= 2;
  schedule.helpers.push_back(turns_round && rows > 1 ? Shaping{.vectors = 1, .rows = rows, .in_strips = true}
                                                     : Shaping{.vectors = 2, .ragged = true});
  schedule.notes.emplace_back(note);
}

/// For the inputs that a product still reads in place.
Prefetch prefetch_for(const Tiled& tiled, const Shaping& block, const Target& target) {
  constexpr std::int64_t kMostRowsAStep = 2;
  if (block.rows == 1) return {};
  const std::int64_t steps = pieces(tiled.shape.columns, std::int64_t{*block.vectors} * target.lanes());
  Prefetch prefetch{.rows_a_step = rounded(std::min(pieces(block.rows, steps), kMostRowsAStep), 1)};
  const ir::AccessPatterns patterns(tiled.cells);
  for (const ir::Instruction& read : leading_loop(tiled.cells)->regions[0]) {
    if (read.op != Op::read || read.target >= tiled.own_inputs) continue;
    if (const std::int64_t stride = patterns.along_axis(read, 1).elements)
      prefetch = {read.target, stride, prefetch.rows_a_step};
  }
  return prefetch;
}

/// Why a product's operands stay where they are; null if they need not.
const char* why_no_panels(const ir::Kernel& kernel, const ir::Instruction& loop, const Machine& machine) {
  constexpr std::int64_t kMaxUncutTurns = 2048;
  if (!is_worth_tiling(kernel, machine)) return "too little work";
  if (&loop != leading_loop(kernel)) return "the loop is not the first, or does not count up in ones";
  if (!has_common_turns(kernel)) return "the loop's bounds differ between cells";
  if (!can_chunk_loop(kernel) && most_turns(kernel) > kMaxUncutTurns) {
    return "the loop is long, and cannot be interrupted";
  }
  return nullptr;
}

/// How many vectors share a loop's turns; 0 if that would not pay.
unsigned vectors_to_spread(const ir::Kernel& kernel, const ir::Instruction& loop, bool follows_x,
                           const Machine& machine) {
  constexpr double kLongLoop = 100;
  const ir::AccessPatterns patterns(kernel);
  const double lanes = machine.target.lanes();
  const double turns = turns_of(loop, ir::Ranges(kernel));
  const bool few_cells = 2 * static_cast<double>(kernel.grid[0].high) <= lanes;
  const bool suits = !follows_x || few_cells || (reads_own_rows(loop, patterns) && !reads_down_columns(loop, patterns));
  const bool pays = suits && turns >= lanes && (turns > kLongLoop || is_worth_tiling(kernel, machine));
  if (!pays && !machine.forced) return 0;
  const bool heavy = ir::carried_slots(kernel, loop).size() > 2 || ir::instruction_count(loop.regions[0]) > 50;
  return std::bit_floor(static_cast<unsigned>(std::clamp<double>(turns / (8 * lanes), 1, heavy ? 2 : 4)));
}

}  // namespace

std::optional<Schedule> as_product(const ir::Kernel& kernel, const Machine& machine) {
  constexpr std::int64_t kFewestRowsForPanels = 16;
  if (kernel.grid[0].high < 2 || kernel.grid[1].high < 2 || has_local_arrays(kernel)) return std::nullopt;
  const ir::AccessPatterns patterns(kernel);
  const ir::Instruction* loop = loop_shared_by_rows(kernel, patterns);
  if (loop == nullptr) return std::nullopt;
  Schedule schedule{.cells = block_for(kernel, *loop, patterns, machine.target)};
  if (const char* reason = why_no_panels(kernel, *loop, machine)) {
    schedule.cells.in_strips = true;
    schedule.notes = {fmt::format("no panels: {}", reason)};
    return schedule;
  }

  const bool packs = machine.forced || kernel.grid[1].high >= kFewestRowsForPanels || reads_own_rows(*loop, patterns);
  const TileShape shape = packs ? shape_for_panels(kernel, schedule.cells, machine) : TileShape{.turns = 2 * kStreams};
  schedule.tiled = chunk_loop(Tiled(kernel, shape));
  if (schedule.tiled->carry) schedule.notes.push_back(fmt::format("{} turns at a time", shape.turns));
  if (!packs) return schedule;
  stage(schedule, machine.target, shared_in_loop(schedule.tiled->cells, 1), {Coverage::columns, Coverage::turns},
        "packed what rows share");
  stage(schedule, machine.target, shared_in_loop(schedule.tiled->cells, 0), {Coverage::turns, Coverage::rows},
        "packed what columns share");
  schedule.cells.prefetch = prefetch_for(*schedule.tiled, schedule.cells, machine.target);
  return schedule;
}

std::optional<Schedule> as_reduction(const ir::Kernel& kernel, const Machine& machine) {
  constexpr std::size_t kMaxLoops = 4;
  constexpr std::int64_t kColumns = 64;
  constexpr std::int64_t kRows = 4;
  if (loop_to_spread(kernel) == nullptr || has_local_arrays(kernel)) return std::nullopt;
  const unsigned lanes = machine.target.lanes();
  const auto& [x, y, z] = kernel.grid;
  const TileShape shape{.rows = rounded(std::min(y.high, kRows), 1)};
  Schedule schedule{.tiled = Tiled(kernel, shape), .cells = {.may_stream = true}};
  while (schedule.notes.size() < kMaxLoops) {
    const ir::Kernel& cells = schedule.tiled->cells;
    const ir::Instruction* loop = loop_to_spread(cells);
    if (loop == nullptr) break;
    const bool follows_x = (axes_within(*leading_loop(cells), ir::Dependence(cells)) & ir::kAlongX) != 0;
    const unsigned vectors = vectors_to_spread(cells, *loop, follows_x, machine);
    if (vectors == 0) break;
    if (follows_x) schedule.tiled->shape.columns = rounded(std::min(x.high, machine.forced ? 1 : kColumns), lanes);
    schedule.tiled = spread_loop(std::move(*schedule.tiled), static_cast<std::int32_t>(vectors * lanes));
    schedule.helpers.insert(schedule.helpers.end(), {{.vectors = vectors}, {.vectors = 1, .ragged = true}});
    schedule.notes.push_back(fmt::format("spread a reduction over {} lanes{}", vectors * lanes,
                                         follows_x || x.high == 1 ? "" : " once a row"));
  }
  if (schedule.notes.empty()) return std::nullopt;
  return schedule;
}

std::optional<Schedule> as_comparison(const ir::Kernel& kernel, const Machine& machine) {
  constexpr std::int64_t kMaxTurns = 1024;
  const Staged reads = reread_rows(kernel, kMaxTurns);
  if (reads.values.empty() || !is_worth_tiling(kernel, machine)) return std::nullopt;
  const TileShape shape{.columns = rounded(4 * std::int64_t{machine.target.lanes()}, 1), .rows = 1};
  Schedule schedule{.tiled = Tiled(kernel, shape)};
  stage(schedule, machine.target, reads, {Coverage::columns, Coverage::whole}, "packed each cell's own row");
  return schedule;
}

std::optional<Schedule> as_column_walk(const ir::Kernel& kernel, const Machine& machine) {
  constexpr std::int32_t kElementsInChunk = 4096;
  if (!can_chunk_loop(kernel)) return std::nullopt;
  const std::int64_t width = kernel.grid[0].high;
  const std::int32_t turns =
      machine.forced ? 3 : std::max(static_cast<std::int32_t>(kElementsInChunk / width), kStreams);
  // Between chunks, what comes before the loop is done again, and the variables go to memory and back.
  const bool pays = reads_down_columns(*leading_loop(kernel), ir::AccessPatterns(kernel)) &&
                    most_turns(kernel) > std::max(8 * std::int64_t{turns}, core_cache_bytes() / 4 / width);
  if (!pays && !machine.forced) return std::nullopt;
  return Schedule{.tiled = chunk_loop(Tiled(kernel, {.columns = kElementsInChunk, .turns = turns})),
                  .notes = {fmt::format("{} turns at a time", turns)}};
}

std::optional<Schedule> as_transpose(const ir::Kernel& kernel, const Machine& machine) {
  const auto& [x, y, z] = kernel.grid;
  if (y.high < (machine.forced ? 2 : kStreams) || !is_worth_tiling(kernel, machine)) return std::nullopt;
  const Staged reads = transposed_reads(kernel);
  if (reads.values.empty()) return std::nullopt;
  const std::int64_t side = machine.forced ? kCellsInLine : 256;
  const TileShape shape{.columns = rounded(std::min(x.high, side), kCellsInLine),
                        .rows = rounded(std::min(y.high, side / std::ssize(reads.values)), kCellsInLine)};
  Schedule schedule{.tiled = Tiled(kernel, shape), .cells = {.may_stream = true}};
  stage(schedule, machine.target, reads, {Coverage::columns, Coverage::rows}, "turned a tile round in the cache");
  return schedule;
}

std::optional<Schedule> as_stencil(const ir::Kernel& kernel, const Machine& machine) {
  // A smaller stencil waits for memory, not for its loads, and a larger one would take too long to compile.
  constexpr std::int32_t kFewestReads = 16;
  constexpr std::size_t kMaxInstructions = 300;
  constexpr std::int32_t kRows = 2;
  constexpr unsigned kVectors = 4;
  const auto& [x, y, z] = kernel.grid;
  if (y.low < kRows || ir::instruction_count(kernel.body) > kMaxInstructions || has_local_arrays(kernel))
    return std::nullopt;
  const Overlap overlap = overlap_of_rows(kernel);
  const ir::Dependence dependence(kernel);
  const bool reads_channels = any_read(kernel.body, [&](const ir::Instruction& read) {
    return (dependence.axes(read.result) & ir::kAlongX) != 0 &&
           (dependence.axes(read.operands.back()) & ir::kAlongX) == 0;
  });
  const bool pays = overlap.reads >= kFewestReads && 2 * overlap.shared > overlap.reads && !reads_channels &&
                    x.high >= std::int64_t{4} * kVectors * machine.target.lanes();
  if (overlap.lag == 0 || (!pays && !machine.forced)) return std::nullopt;
  return Schedule{.cells = {.vectors = kVectors, .rows = kRows, .lag = overlap.lag},
                  .notes = {"shared reads between rows"}};
}

std::optional<std::array<ir::Kernel, 2>> as_two_launches(const ir::Kernel& kernel, const Machine& machine) {
  constexpr std::int64_t kElementsInPart = 1 << 15;
  constexpr std::int64_t kFewestTurns = 1 << 16;
  const auto& [x, y, z] = kernel.grid;
  const ir::Instruction* loop = leading_loop(kernel);
  if (loop == nullptr || x.high > 256 || y.high > 1 || loop != ir::splittable_loop(kernel)) return std::nullopt;
  const bool has_work_for_all = x.high > kCellsInLine && !reads_down_columns(*loop, ir::AccessPatterns(kernel));
  if (has_work_for_all || most_turns(kernel) < (machine.forced ? 500 : kFewestTurns)) return std::nullopt;
  const std::int64_t parts = std::clamp<std::int64_t>(most_turns(kernel) * x.high / kElementsInPart, 3, 256);
  return ir::split_reduction(kernel, *loop, static_cast<std::uint32_t>(parts));
}

std::optional<std::string> why_plain(const ir::Kernel& kernel) {
  const ir::Instruction* loop = leading_loop(kernel);
  if (loop == nullptr || loop_to_spread(kernel) != nullptr || !reads_own_rows(*loop, ir::AccessPatterns(kernel))) {
    return std::nullopt;
  }
  return "not spread: the loop's turns must keep their order";
}

}  // namespace polykern::cpu
