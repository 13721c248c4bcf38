#include "backends/cpu/schedule/loop_nest.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>
#include <utility>

#include "backends/cpu/schedule/costs.hpp"
#include "backends/cpu/schedule/lanes/lanes.hpp"
#include "backends/cpu/schedule/lanes/passes.hpp"
#include "backends/cpu/schedule/ragged/passes.hpp"
#include "backends/cpu/schedule/tiles/passes.hpp"
#include "ir/features.hpp"
#include "ir/transform/flatten_accesses.hpp"
#include "ir/transform/float_indices.hpp"
#include "ir/transform/iterations.hpp"
#include "ir/verify.hpp"

namespace polykern::cpu {
namespace {

using ir::Op;

constexpr unsigned kMaxVectors = 4;
/// Compile time follows the number of vector instructions.
constexpr std::size_t kMaxWideInstructions = 1200;
/// The local arrays of a wide step's vectors may take this much for each lane before they overflow the first cache.
constexpr std::uint64_t kMaxWideLocalBytes = 1024;
/// With fewer steps than this, cores would stand idle.
constexpr double kFewestSteps = 16;
/// Work that reads less than this hardly waits for memory.
constexpr double kFewestLinesAhead = 0.1;
constexpr std::int64_t kFewestStreamedColumns = 512;
constexpr double kStreamingBytes = 16 << 20;

/// The most vector variables that one innermost loop changes.
std::size_t carried_vectors(const ir::Kernel& kernel, const Lanes& lanes) {
  std::size_t most = 0;
  ir::walk(kernel.body, [&](const ir::Instruction& loop) {
    if (!loop.is(ir::Trait::loop) || ir::has_loops(loop.regions[0])) return;
    std::set<std::uint32_t> slots;
    ir::walk(loop.regions[0], [&](const ir::Instruction& instruction) {
      if (instruction.op == Op::store && !lanes.of_slot(instruction.slot()).linear()) slots.insert(instruction.slot());
    });
    // Lanes that part need a mask, and hold their values across its test.
    most = std::max(most, slots.size() + (lanes.diverges(loop) ? (slots.size() + 1) / 2 : 0));
  });
  return most;
}

/// What the lanes do one by one counts for each of them.
std::size_t vector_instructions(const ir::Kernel& kernel, const InstructionSet& isa, const Lanes& lanes) {
  std::size_t count = 0;
  ir::walk(kernel.body, [&](const ir::Instruction& instruction) {
    if (instruction.result && lanes.of(instruction.result).linear()) return;
    const bool accesses = instruction.op == Op::fetch || instruction.op == Op::atomic_at;
    const bool scattered = accesses && std::abs(lanes.of(instruction.operands[0]).stride) != 1;
    count += scattered ? isa.lanes() : 1;
  });
  return count;
}

/// Independent vectors hide each other's latency, for as long as there are registers and cells for them.
unsigned choose_vectors(const ir::Kernel& kernel, const InstructionSet& isa, const Lanes& lanes) {
  const std::size_t instructions = vector_instructions(kernel, isa, lanes);
  const std::size_t carried = carried_vectors(kernel, lanes);
  const std::uint64_t local_bytes = ir::features_of(kernel).local_bytes;
  const auto fits = [&](unsigned vectors) {
    const unsigned step = vectors * isa.lanes();
    const bool fills_rows =
        kernel.grid[0].high >= 4 * std::int64_t{step} || (kernel.grid[0].high % step == 0 && !lanes.assumes_anything());
    return fills_rows && cell_count(kernel, &ir::Bounds::high) >= kFewestSteps * step &&
           vectors * instructions <= kMaxWideInstructions && vectors * (carried + 1) <= isa.registers &&
           vectors * local_bytes <= kMaxWideLocalBytes;
  };
  unsigned vectors = kMaxVectors;
  while (vectors > 1 && !fits(vectors)) vectors /= 2;
  return local_bytes > kMaxWideLocalBytes ? 0 : vectors;
}

/// Whether lanes read down a column, so that the next row of cells wants the cache lines that this one fetched.
bool reads_columns(const ir::Kernel& kernel, const Lanes& lanes) {
  bool found = false;
  ir::walk(kernel.body, [&](const ir::Instruction& instruction) {
    found |= instruction.op == Op::fetch && std::abs(lanes.of(instruction.operands[0]).stride) >= kCellsInLine;
  });
  return found;
}

double bytes_of_cell(const ir::Kernel& kernel) {
  double bytes = 0;
  for (const ir::Output& output : kernel.outputs) {
    bytes += static_cast<double>(output.components() * ir::size_of(output.element));
  }
  return bytes;
}

/// For one vector of cells, or one iteration of its leading loop.
double cycles_between_prefetches(const ir::Kernel& kernel) {
  const ir::Instruction* loop = leading_loop(kernel);
  return cycles_of(kernel) / (loop != nullptr ? std::max(iterations_of(*loop, ir::Ranges(kernel)), 1.0) : 1);
}

ir::Form form_of(const ir::Kernel& kernel) { return kernel.scheduled() ? ir::Form::scheduled : ir::Form::structured; }

ir::Kernel flattened(const ir::Kernel& kernel, const LoopNestOptions& options) {
  const auto& windows = options.windows.inputs;
  ir::Kernel flat = reassociate(
      ir::flatten_reads(windows.empty() ? kernel : read_through_windows(kernel, windows, options.footprints)));
  ir::verify(flat, form_of(kernel));
  return flat;
}

LoopNest cell_by_cell(LoopNest nest, const InstructionSet& isa) {
  VectorizedKernel vectorized = vectorize_loops(nest.kernel, static_cast<std::int32_t>(isa.lanes()), isa.gather_cycles);
  ir::verify(vectorized.kernel, form_of(vectorized.kernel));
  nest.kernel = std::move(vectorized.kernel);
  nest.lane_loops = std::move(vectorized.loops);
  nest.step = 1;
  return nest;
}

/// Sets when the nest's outputs bypass the cache.
void allow_streaming(LoopNest& nest, const ir::Kernel& kernel) {
  const ir::Bounds width = kernel.grid[0];
  nest.streamed_cells = kStreamingBytes / bytes_of_cell(kernel);
  const bool surely = (width.fixed() || width.low >= kFewestStreamedColumns) &&
                      nest.streams_for(width.low, cell_count(kernel, &ir::Bounds::low));
  nest.streams = {surely ? 1 : 0, nest.streams_for(width.high, cell_count(kernel, &ir::Bounds::high)) ? 1 : 0};
}

}  // namespace

bool LoopNest::streams_for(std::int64_t width, double cells) const {
  // Narrow steps store as usual, and each then holds up the streamed stores while it waits for its line.
  return cells >= streamed_cells && (width >= kFewestStreamedColumns || (width % step == 0 && !has_borders));
}

LoopNest make_loop_nest(const ir::Kernel& written, const InstructionSet& isa, const LoopNestOptions& options) {
  const ir::Kernel kernel = options.cell_by_cell ? written : batch_sums(written);
  ir::Kernel stacked = options.rows > 1 ? unroll_and_jam(kernel, options.rows, options.lag) : kernel;
  stacked = ir::index_by_float_bits(stacked);
  if (options.inlines && isa.fma) stacked = inline_functions(stacked);
  if (options.cell_by_cell && !kernel.scheduled()) stacked = hoist_checks(stacked);
  LoopNest nest{.kernel = flattened(stacked, options), .rows = options.rows, .prefetch = options.prefetch};
  const std::optional<Window>& output_window = options.windows.outputs;
  if (output_window) nest.pitches = {output_window->axes[0].extent, output_window->axes[1].extent};
  if (options.cell_by_cell) return cell_by_cell(std::move(nest), isa);

  const ir::Bounds width = kernel.grid[0];
  nest.single_step = options.may_drop_loops && width.fixed() && width.high <= std::int64_t{isa.lanes()} &&
                     kernel.grid[1].high == 1 && kernel.grid[2].high == 1;
  if (nest.single_step) {
    nest.step = static_cast<std::int32_t>(isa.lanes());
    return nest;
  }
  const bool has_short_rows = width.high <= std::int64_t{kMaxVectors} * isa.lanes();
  if (options.vectors != 0U && width.high >= std::int64_t{isa.lanes()})
    nest.interior = find_interior(stacked, has_short_rows);
  if (nest.interior) nest.interior->cells = flattened(nest.interior->cells, options);

  // Longer rows have borders to make room for, which only the whole kernel shows.
  const ir::Kernel& typical = nest.interior && has_short_rows ? nest.interior->cells : nest.kernel;
  const ir::Ranges ranges(typical);
  const Lanes lanes(typical, ranges, {.lanes = isa.lanes(), .interior = true});
  const std::int64_t vectors = options.vectors ? *options.vectors : choose_vectors(typical, isa, lanes);
  nest.vectors = static_cast<unsigned>(std::min(vectors, width.high / isa.lanes()));
  nest.step = static_cast<std::int32_t>(std::max(nest.vectors, 1U) * isa.lanes());
  nest.ragged = options.ragged || nest.vectors == 0 || !width.fixed() || width.low % nest.step != 0;
  const double lines =
      options.pace > 0 ? options.pace * cycles_between_prefetches(kernel) * nest.rows * nest.vectors : 0;
  if (lines >= kFewestLinesAhead) nest.lines_ahead = lines;
  nest.interchanged = options.interchanged || (!options.vectors && reads_columns(typical, lanes));
  nest.has_borders = nest.interior || lanes.assumes_anything();
  if (options.may_stream && !output_window && !kernel.outputs.empty() && nest.rows == 1 && !nest.interchanged)
    allow_streaming(nest, kernel);
  nest.whole_vectors = options.may_repeat_cells && width.low >= std::int64_t{isa.lanes()} && nest.streams.high == 0;
  return nest;
}

}  // namespace polykern::cpu
