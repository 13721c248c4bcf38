#include "backends/cpu/schedule/strategies.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "backends/cpu/schedule/costs.hpp"
#include "backends/cpu/schedule/lanes/tuples.hpp"
#include "backends/cpu/schedule/ragged/passes.hpp"
#include "backends/cpu/schedule/tiles/passes.hpp"
#include "ir/analysis/access_patterns.hpp"
#include "ir/analysis/cost.hpp"
#include "ir/analysis/reductions.hpp"
#include "ir/features.hpp"
#include "ir/transform/split_reduction.hpp"

namespace polykern::cpu {
namespace {

using ir::Op;

constexpr ir::Axes kPlane = ir::kAlongX | ir::kAlongY;
/// Below this many cycles, the calls of helpers cost more than they save.
constexpr double kSmallestTiledCycles = 20'000;
/// As many rows as the processor's prefetching follows at once.
constexpr std::int32_t kStreams = 8;

/// As a size of a tile.
std::int32_t rounded(std::int64_t value, std::int64_t unit) {
  return static_cast<std::int32_t>(std::min(ceil_div(value, unit), INT32_MAX / unit) * unit);
}

template <typename Test>
bool any_read(const ir::Region& region, Test test) {
  return std::ranges::any_of(ir::reads_in(region), [&](const ir::Instruction* read) { return test(*read); });
}

/// Whether each lane has a stretch of memory of its own, which the loop runs along.
bool reads_own_rows(const ir::Instruction& loop, const ir::AccessPatterns& patterns) {
  return any_read(loop.regions[0], [&](const ir::Instruction& read) {
    return patterns.along_axis(read, 0).scattered() && patterns.along_loop(read, loop).dense();
  });
}

/// Whether the lanes read side by side, and the loop takes them from row to row.
bool reads_down_columns(const ir::Instruction& loop, const ir::AccessPatterns& patterns) {
  return any_read(loop.regions[0], [&](const ir::Instruction& read) {
    return patterns.along_axis(read, 0).dense() && patterns.along_loop(read, loop).scattered();
  });
}

bool has_local_arrays(const ir::Kernel& kernel) { return ir::features_of(kernel).local_bytes > 0; }

bool is_worth_tiling(const ir::Kernel& kernel, const StrategyContext& context) {
  const double vectors = std::max(cell_count(kernel, &ir::Bounds::high) / context.isa.lanes(), 1.0);
  return context.forced || vectors * cycles_of(kernel) >= kSmallestTiledCycles;
}

/// The most iterations that the leading loop can take, and at least 1.
std::int64_t longest_loop(const ir::Kernel& kernel) {
  return std::max<std::int64_t>(std::llround(ir::iteration_bound(*leading_loop(kernel), ir::Ranges(kernel))), 1);
}

/// The first loop that all rows take alike, and in which they read the same things along x.
const ir::Instruction* loop_shared_by_rows(const ir::Kernel& kernel, const ir::AccessPatterns& patterns) {
  const ir::Instruction* found = nullptr;
  ir::walk(kernel.body, [&](const ir::Instruction& loop) {
    if (found != nullptr || loop.op != Op::for_ || (patterns.flow_within(loop) & ir::kAlongY) != 0) return;
    const auto is_shared = [&](const ir::Instruction& read) {
      return (patterns.axes(read.result) & kPlane) == ir::kAlongX && patterns.varies_in(loop, read.result);
    };
    if (any_read(loop.regions[0], is_shared)) found = &loop;
  });
  return found;
}

/// As many cells as have registers for their variables, beside those for what they share and a few to work in.
LoopNestOptions block_for(const ir::Kernel& kernel, const ir::Instruction& loop, const ir::AccessPatterns& patterns,
                          const InstructionSet& isa) {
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
    const std::int64_t spare = isa.registers - (shared * (vectors + 1)) - (fuses ? 0 : 2);
    return std::clamp<std::int64_t>(std::min(spare / carried, copies) / vectors, 1, std::min(kMaxRows, height));
  };
  std::int64_t vectors = std::clamp<std::int64_t>(kernel.grid[0].high / isa.lanes(), 1, isa.registers / 8);
  while (vectors > 1 && rows_for(vectors) < std::min<std::int64_t>(3, height)) vectors /= 2;
  // Eight rows are better as two stacks of four than as six and two.
  const std::int64_t rows = ceil_div(height, ceil_div(height, rows_for(vectors)));
  return {.vectors = static_cast<unsigned>(vectors), .rows = static_cast<std::int32_t>(rows)};
}

/// What the rows share fills a quarter of the core's cache.
TileShape shape_for_panels(const ir::Kernel& kernel, const LoopNestOptions& block, const StrategyContext& context) {
  constexpr std::int64_t kBand = 48;
  const std::int64_t step = std::int64_t{*block.vectors} * context.isa.lanes();
  const std::int64_t width = rounded(kernel.grid[0].high, step);
  const auto panels = std::max<std::int64_t>(std::ssize(shared_in_loop(kernel, 1).values), 1);
  const std::int64_t room = context.forced ? 2 * step * kCellsInLine : core_cache_bytes() / 4 / 4 / panels;
  const std::int64_t longest = longest_loop(kernel);
  const std::int64_t usual = std::clamp<std::int64_t>(room / width, 256, 1024);
  // A few iterations more do not get a chunk of their own, which would take the variables to memory and back.
  const std::int64_t chunks = ceil_div(std::max<std::int64_t>(longest - (usual / 4), 1), usual);
  const std::int64_t chunk = context.forced ? kCellsInLine : std::max(ceil_div(longest, chunks), usual);
  const std::int64_t iterations = rounded(can_strip_mine(kernel) ? std::min(longest, chunk) : longest, kCellsInLine);
  return {.columns = rounded(std::clamp(room / iterations / step * step, step, width), step),
          .rows = rounded(context.forced ? 1 : kBand, std::lcm(block.rows, kStreams)),
          .iterations = static_cast<std::int32_t>(iterations)};
}

/// Whether the lanes read side by side, though they cross from one row of an input to the next, and test its borders.
bool reads_across_rows(const ir::Kernel& helper, const ir::AccessPatterns& patterns) {
  return any_read(helper.body, [&](const ir::Instruction& read) {
    const auto follows_x = [&](ir::Value index) { return (patterns.axes(index) & ir::kAlongX) != 0; };
    return patterns.along_axis(read, 0).elements == 1 && std::ranges::count_if(read.operands, follows_x) > 1 &&
           !needs_no_check(read);
  });
}

LoopNestOptions nest_for_packing(const ir::Kernel& helper, const InstructionSet& isa) {
  const ir::AccessPatterns patterns(helper);
  // A whole loop's iterations need not be a multiple of anything.
  std::int32_t rows = std::max(static_cast<std::int32_t>(isa.lanes()), kStreams);
  while (helper.grid[1].high % rows != 0) rows /= 2;
  if (rows > 1 && !patterns.transposed_reads().empty()) return {.vectors = 1, .rows = rows, .interchanged = true};
  // Masks cost less than branches at so many borders, and a stack finds the lanes' places once.
  if (rows > 1 && reads_across_rows(helper, patterns)) return {.vectors = 0, .rows = std::min(rows, kStreams)};
  return {.vectors = 2, .ragged = true};
}

void pack(Strategy& strategy, const InstructionSet& isa, const PanelValues& packed, std::array<Coverage, 2> axes,
          const char* note) {
  if (packed.values.empty()) return;
  strategy.tiled = pack_panels(std::move(*strategy.tiled), packed, axes[0], axes[1]);
  strategy.helpers.push_back(nest_for_packing(strategy.tiled->helpers.back().kernel, isa));
  strategy.notes.emplace_back(note);
}

/// For the inputs that a product still reads in place.
Prefetch prefetch_for(const TiledKernel& tiled, const LoopNestOptions& block, const InstructionSet& isa) {
  constexpr std::int64_t kMostRowsPerStep = 2;
  if (block.rows == 1) return {};
  const std::int64_t steps = ceil_div(tiled.shape.columns, std::int64_t{*block.vectors} * isa.lanes());
  Prefetch prefetch{.rows_per_step = rounded(std::min(ceil_div(block.rows, steps), kMostRowsPerStep), 1)};
  const ir::AccessPatterns patterns(tiled.cells);
  for (const ir::Instruction& read : leading_loop(tiled.cells)->regions[0]) {
    if (read.op != Op::read || read.input() >= tiled.own_inputs) continue;
    if (const std::int64_t stride = patterns.along_axis(read, 1).elements)
      prefetch = {read.input(), stride, prefetch.rows_per_step};
  }
  return prefetch;
}

/// Why a product's operands stay where they are; null if they need not.
const char* why_no_panels(const ir::Kernel& kernel, const ir::Instruction& loop, const StrategyContext& context) {
  constexpr std::int64_t kMaxUncutIterations = 2048;
  if (!is_worth_tiling(kernel, context)) return "too little work";
  if (&loop != leading_loop(kernel)) return "the loop is not the first, or does not count up in ones";
  if (!has_common_iterations(kernel)) return "the loop's bounds differ between cells";
  if (!can_strip_mine(kernel) && longest_loop(kernel) > kMaxUncutIterations) {
    return "the loop is long, and cannot be interrupted";
  }
  return nullptr;
}

/// Whether a cell in each lane would spend more on picking the elements from the cells' own rows than it takes to join
/// the lanes of each cell.
bool has_long_own_rows(const ir::Instruction& loop, double iterations, const ir::Kernel& kernel,
                       const ir::AccessPatterns& patterns) {
  constexpr double kLoadsInJoin = 128;
  double loads = 0;
  for (const ir::Instruction* read : ir::reads_in(loop.regions[0])) {
    // Elements of other sizes are gathered.
    if (patterns.along_axis(*read, 0).scattered())
      loads += ir::size_of(kernel.inputs[read->input()].element) == 4 ? 1 : 3;
  }
  return reads_own_rows(loop, patterns) && loads * iterations >= kLoadsInJoin;
}

/// How many vectors share a loop's iterations; 0 if that would not pay.
unsigned vectors_for_reduction(const ir::Kernel& kernel, const ir::Instruction& loop, bool follows_x,
                               const StrategyContext& context) {
  constexpr double kLongLoop = 100;
  const ir::AccessPatterns patterns(kernel);
  const double lanes = context.isa.lanes();
  const double iterations = iterations_of(loop, ir::Ranges(kernel));
  const bool few_cells = 2 * static_cast<double>(kernel.grid[0].high) <= lanes;
  const bool suits = !follows_x || few_cells ||
                     (has_long_own_rows(loop, iterations, kernel, patterns) && !reads_down_columns(loop, patterns));
  const bool pays = suits && iterations >= lanes && (iterations > kLongLoop || is_worth_tiling(kernel, context));
  if (!pays && !context.forced) return 0;
  const bool heavy = ir::carried_slots(kernel, loop).size() > 2 || ir::instruction_count(loop.regions[0]) > 50;
  return std::bit_floor(static_cast<unsigned>(std::clamp<double>(iterations / (8 * lanes), 1, heavy ? 2 : 4)));
}

}  // namespace

bool suits_unrolled_rows(const ir::Kernel& kernel, const StrategyContext& context) {
  const auto& [x, y, z] = kernel.grid;
  const std::int64_t lanes = context.isa.lanes();
  if (x.high > kLongestTuple || y.high * z.high < (context.forced ? 2 : lanes) || !can_unroll_rows(kernel))
    return false;
  // A product reads its first factor in place if its rows stay rows, which is worth more than a few idle lanes.
  const ir::AccessPatterns patterns(kernel);
  const ir::Instruction* loop = 4 * x.high > lanes ? loop_shared_by_rows(kernel, patterns) : nullptr;
  return loop == nullptr || !any_read(loop->regions[0], [&](const ir::Instruction& read) {
           return patterns.along_axis(read, 1).scattered() && patterns.along_loop(read, *loop).dense();
         });
}

std::optional<Strategy> as_product(const ir::Kernel& kernel, const StrategyContext& context) {
  constexpr std::int64_t kFewestRowsForPanels = 16;
  if (kernel.grid[0].high < 2 || kernel.grid[1].high < 2 || has_local_arrays(kernel)) return std::nullopt;
  const ir::AccessPatterns patterns(kernel);
  const ir::Instruction* loop = loop_shared_by_rows(kernel, patterns);
  if (loop == nullptr) return std::nullopt;
  Strategy strategy{.cells = block_for(kernel, *loop, patterns, context.isa)};
  if (const char* reason = why_no_panels(kernel, *loop, context)) {
    strategy.cells.interchanged = true;
    strategy.notes = {fmt::format("no panels: {}", reason)};
    return strategy;
  }

  const bool packs = context.forced || kernel.grid[1].high >= kFewestRowsForPanels || reads_own_rows(*loop, patterns);
  const TileShape shape =
      packs ? shape_for_panels(kernel, strategy.cells, context) : TileShape{.iterations = 2 * kStreams};
  strategy.tiled = strip_mine(TiledKernel(kernel, shape));
  if (strategy.tiled->carry) strategy.notes.push_back(fmt::format("{} iterations at a time", shape.iterations));
  if (!packs) return strategy;
  pack(strategy, context.isa, shared_in_loop(strategy.tiled->cells, 1), {Coverage::columns, Coverage::iterations},
       "packed what rows share");
  pack(strategy, context.isa, shared_in_loop(strategy.tiled->cells, 0), {Coverage::iterations, Coverage::rows},
       "packed what columns share");
  strategy.cells.prefetch = prefetch_for(*strategy.tiled, strategy.cells, context.isa);
  return strategy;
}

std::optional<Strategy> as_ragged_rows(const ir::Kernel& kernel, const StrategyContext& /*context*/) {
  if (!has_ragged_loops(kernel)) return std::nullopt;
  return noted({.cells = {.cell_by_cell = true}}, "loops have bounds from data");
}

std::optional<Strategy> as_reduction(const ir::Kernel& kernel, const StrategyContext& context) {
  constexpr std::size_t kMaxLoops = 4;
  constexpr std::int64_t kColumns = 64;
  constexpr std::int64_t kRows = 4;
  if (loop_to_vectorize(kernel) == nullptr || has_local_arrays(kernel)) return std::nullopt;
  const unsigned lanes = context.isa.lanes();
  const auto& [x, y, z] = kernel.grid;
  const TileShape shape{.rows = rounded(std::min(y.high, kRows), 1)};
  Strategy strategy{.tiled = TiledKernel(kernel, shape), .cells = {.may_stream = true}};
  while (strategy.notes.size() < kMaxLoops) {
    const ir::Kernel& cells = strategy.tiled->cells;
    const ir::Instruction* loop = loop_to_vectorize(cells);
    if (loop == nullptr) break;
    const bool follows_x = (axes_within(*leading_loop(cells), ir::Dependence(cells)) & ir::kAlongX) != 0;
    const unsigned vectors = vectors_for_reduction(cells, *loop, follows_x, context);
    if (vectors == 0) break;
    if (follows_x) strategy.tiled->shape.columns = rounded(std::min(x.high, context.forced ? 1 : kColumns), lanes);
    strategy.tiled = vectorize_reduction(std::move(*strategy.tiled), static_cast<std::int32_t>(vectors * lanes));
    strategy.helpers.insert(strategy.helpers.end(), {{.vectors = vectors}, {.vectors = 1, .ragged = true}});
    strategy.notes.push_back(fmt::format("spread a reduction over {} lanes{}", vectors * lanes,
                                         follows_x || x.high == 1 ? "" : " once a row"));
  }
  if (strategy.notes.empty()) return std::nullopt;
  return strategy;
}

std::optional<Strategy> as_comparison(const ir::Kernel& kernel, const StrategyContext& context) {
  constexpr std::int64_t kMaxIterations = 1024;
  const PanelValues reads = reread_rows(kernel, kMaxIterations);
  if (reads.values.empty() || !is_worth_tiling(kernel, context)) return std::nullopt;
  const TileShape shape{.columns = rounded(4 * std::int64_t{context.isa.lanes()}, 1), .rows = 1};
  Strategy strategy{.tiled = TiledKernel(kernel, shape)};
  pack(strategy, context.isa, reads, {Coverage::columns, Coverage::whole}, "packed each cell's own row");
  return strategy;
}

std::optional<Strategy> as_column_walk(const ir::Kernel& kernel, const StrategyContext& context) {
  constexpr std::int32_t kElementsInChunk = 4096;
  if (!can_strip_mine(kernel)) return std::nullopt;
  const std::int64_t width = kernel.grid[0].high;
  const std::int32_t iterations =
      context.forced ? 3 : std::max(static_cast<std::int32_t>(kElementsInChunk / width), kStreams);
  // Between chunks, what comes before the loop is done again, and the variables go to memory and back.
  const bool pays = reads_down_columns(*leading_loop(kernel), ir::AccessPatterns(kernel)) &&
                    longest_loop(kernel) > std::max(8 * std::int64_t{iterations}, core_cache_bytes() / 4 / width);
  if (!pays && !context.forced) return std::nullopt;
  return noted({.tiled = strip_mine(TiledKernel(kernel, {.columns = kElementsInChunk, .iterations = iterations}))},
               fmt::format("{} iterations at a time", iterations));
}

std::optional<Strategy> as_transpose(const ir::Kernel& kernel, const StrategyContext& context) {
  const auto& [x, y, z] = kernel.grid;
  if (y.high < (context.forced ? 2 : kStreams) || !is_worth_tiling(kernel, context)) return std::nullopt;
  const PanelValues reads = transposable_reads(kernel);
  if (reads.values.empty()) return std::nullopt;
  const std::int64_t side = context.forced ? kCellsInLine : 256;
  const TileShape shape{.columns = rounded(std::min(x.high, side), kCellsInLine),
                        .rows = rounded(std::min(y.high, side / std::ssize(reads.values)), kCellsInLine)};
  Strategy strategy{.tiled = TiledKernel(kernel, shape), .cells = {.may_stream = true}};
  pack(strategy, context.isa, reads, {Coverage::columns, Coverage::rows}, "turned a tile round in the cache");
  return strategy;
}

std::optional<Strategy> as_stencil(const ir::Kernel& kernel, const StrategyContext& context) {
  // A smaller stencil waits for memory, not for its loads, and a larger one would take too long to compile.
  constexpr std::int32_t kFewestReads = 16;
  constexpr std::size_t kMaxInstructions = 300;
  // With much to compute from each element, as in a bilateral filter, the loads hardly count.
  constexpr double kMostCyclesPerRead = 20;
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
                    cycles_of(kernel) <= kMostCyclesPerRead * overlap.reads &&
                    x.high >= std::int64_t{4} * kVectors * context.isa.lanes();
  if (overlap.lag == 0 || (!pays && !context.forced)) return std::nullopt;
  return noted({.cells = {.vectors = kVectors, .rows = kRows, .lag = overlap.lag}}, "shared reads between rows");
}

std::optional<std::array<ir::Kernel, 2>> as_two_launches(const ir::Kernel& kernel, const StrategyContext& context) {
  constexpr std::int64_t kElementsInPart = 1 << 15;
  constexpr std::int64_t kFewestIterations = 1 << 16;
  const auto& [x, y, z] = kernel.grid;
  const ir::Instruction* loop = leading_loop(kernel);
  if (loop == nullptr || x.high > 256 || y.high > 1 || loop != ir::splittable_loop(kernel)) return std::nullopt;
  const bool has_work_for_all = x.high > kCellsInLine && !reads_down_columns(*loop, ir::AccessPatterns(kernel));
  if (has_work_for_all || longest_loop(kernel) < (context.forced ? 500 : kFewestIterations)) return std::nullopt;
  const std::int64_t parts = std::clamp<std::int64_t>(longest_loop(kernel) * x.high / kElementsInPart, 3, 256);
  return ir::split_reduction(kernel, *loop, static_cast<std::uint32_t>(parts));
}

std::optional<std::string> why_plain(const ir::Kernel& kernel) {
  const ir::Instruction* loop = leading_loop(kernel);
  if (loop == nullptr || loop_to_vectorize(kernel) != nullptr || !reads_own_rows(*loop, ir::AccessPatterns(kernel))) {
    return std::nullopt;
  }
  return "not spread: the loop's iterations must keep their order";
}

}  // namespace polykern::cpu
