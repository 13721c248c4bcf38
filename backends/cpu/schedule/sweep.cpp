#include "backends/cpu/schedule/sweep.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "backends/cpu/schedule/costs.hpp"
#include "backends/cpu/schedule/lanes/inline_functions.hpp"
#include "backends/cpu/schedule/lanes/lanes.hpp"
#include "backends/cpu/schedule/tiles/stack_rows.hpp"
#include "ir/features.hpp"
#include "ir/transform/flatten_accesses.hpp"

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
constexpr double kStreamingBytes = 16 << 20;

/// The most vector variables that one innermost loop changes.
std::size_t carried_vectors(const ir::Kernel& kernel, const Lanes& lanes) {
  std::size_t most = 0;
  ir::walk(kernel.body, [&](const ir::Instruction& loop) {
    if (loop.op != Op::for_ && loop.op != Op::loop) return;
    std::set<std::uint32_t> slots;
    bool innermost = true;
    ir::walk(loop.regions[0], [&](const ir::Instruction& instruction) {
      innermost &= instruction.op != Op::for_ && instruction.op != Op::loop;
      if (instruction.op == Op::store && !lanes.of_slot(instruction.target).linear()) slots.insert(instruction.target);
    });
    // Lanes that part need a mask, and hold their values across its test.
    if (innermost) most = std::max(most, slots.size() + (lanes.diverges(loop) ? (slots.size() + 1) / 2 : 0));
  });
  return most;
}

/// What the lanes do one by one counts for each of them.
std::size_t vector_instructions(const ir::Kernel& kernel, const Target& target, const Lanes& lanes) {
  std::size_t count = 0;
  ir::walk(kernel.body, [&](const ir::Instruction& instruction) {
    if (instruction.result && lanes.of(instruction.result).linear()) return;
    const bool accesses = instruction.op == Op::fetch || instruction.op == Op::atomic_at;
    const bool scattered = accesses && std::abs(lanes.of(instruction.operands[0]).stride) != 1;
    count += scattered ? target.lanes() : 1;
  });
  return count;
}

/// Independent vectors hide each other's latency, for as long as there are registers and cells for them.
unsigned choose_vectors(const ir::Kernel& kernel, const Target& target, const Lanes& lanes) {
  const std::size_t instructions = vector_instructions(kernel, target, lanes);
  const std::size_t carried = carried_vectors(kernel, lanes);
  const std::uint64_t local_bytes = ir::features_of(kernel).local_bytes;
  const auto fits = [&](unsigned vectors) {
    const unsigned step = vectors * target.lanes();
    const bool fills_rows =
        kernel.grid[0].high >= 4 * std::int64_t{step} || (kernel.grid[0].high % step == 0 && !lanes.assumes_anything());
    return fills_rows && cell_count(kernel, &ir::Bounds::high) >= kFewestSteps * step &&
           vectors * instructions <= kMaxWideInstructions && vectors * (carried + 1) <= target.registers &&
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

}  // namespace

Sweep make_sweep(const ir::Kernel& kernel, const Target& target, const Shaping& shaping) {
  Sweep sweep{.kernel = shaping.rows > 1 ? stack_rows(kernel, shaping.rows, shaping.lag) : kernel,
              .rows = shaping.rows,
              .prefetch = shaping.prefetch};
  if (shaping.inlines && target.fma) sweep.kernel = inline_functions(sweep.kernel);
  sweep.kernel = ir::flatten_reads(sweep.kernel);

  const ir::Ranges ranges(sweep.kernel);
  const Lanes lanes(sweep.kernel, ranges, {.lanes = target.lanes(), .interior = true});
  const ir::Bounds width = kernel.grid[0];
  const std::int64_t vectors = shaping.vectors ? *shaping.vectors : choose_vectors(sweep.kernel, target, lanes);
  sweep.vectors = static_cast<unsigned>(std::min(vectors, width.high / target.lanes()));
  sweep.step = static_cast<std::int32_t>(std::max(sweep.vectors, 1U) * target.lanes());
  sweep.ragged = shaping.ragged || sweep.vectors == 0 || !width.fixed() || width.low % sweep.step != 0;
  sweep.in_strips = shaping.in_strips || (!shaping.vectors && reads_columns(sweep.kernel, lanes));
  if (shaping.may_stream && !kernel.outputs.empty() && sweep.rows == 1 && !sweep.in_strips) {
    sweep.streamed_cells = kStreamingBytes / bytes_of_cell(kernel);
    sweep.streams = {cell_count(kernel, &ir::Bounds::low) >= sweep.streamed_cells ? 1 : 0,
                     cell_count(kernel, &ir::Bounds::high) >= sweep.streamed_cells ? 1 : 0};
  }
  return sweep;
}

}  // namespace polykern::cpu
