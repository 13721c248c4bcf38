#include "backends/cpu/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "backends/common/backend.hpp"
#include "ir/features.hpp"
#include "ir/passes/flatten_accesses.hpp"
#include "ir/passes/lanes.hpp"
#include "ir/passes/merge_rows.hpp"

namespace polykern::cpu {
namespace {

using ir::Op;

constexpr unsigned kMaxVectors = 4;
/// Compile time follows the number of vector instructions.
constexpr std::size_t kMaxWideInstructions = 1200;
/// A cell's local arrays may take this much before a wide step's would overflow the first-level cache.
constexpr std::uint64_t kMaxWideLocalBytes = 256;
/// With fewer steps than this, cores would stand idle.
constexpr double kFewestSteps = 16;
constexpr double kStreamingBytes = 16 << 20;
/// Lanes this many elements apart each have a cache line to themselves.
constexpr std::int64_t kLineApart = 16;

double most_cells(const ir::Kernel& kernel) {
  double cells = 1;
  for (const ir::Bounds& axis : kernel.grid) cells *= static_cast<double>(axis.high);
  return cells;
}

bool has_short_rows(const ir::Kernel& kernel, const Target& target) {
  const auto& [x, y, z] = kernel.grid;
  return x.high * 2 <= std::int64_t{target.lanes()} && (y.high > 1 || z.high > 1) && ir::can_merge_rows(kernel);
}

double turns_of(const ir::Instruction& loop, const ir::Ranges& ranges) {
  // Too high a guess costs a small launch a few microseconds. Too low a one leaves a long launch on one core.
  constexpr double kGuess = 1000;
  if (loop.op == Op::loop) return kGuess;
  const ir::Bounds begin = ranges.of(loop.operands[0]);
  const ir::Bounds end = ranges.of(loop.operands[1]);
  const double distance = loop.step() > 0 ? static_cast<double>(end.high) - static_cast<double>(begin.low)
                                          : static_cast<double>(begin.high) - static_cast<double>(end.low);
  const double turns = std::max(distance / std::abs(static_cast<double>(loop.step())), 0.0);
  return begin.fixed() && end.fixed() ? turns : std::min(turns, kGuess);
}

double cycles_of(const ir::Region& region, const ir::Ranges& ranges, const ir::Lanes& lanes) {
  double cycles = 0;
  for (const ir::Instruction& instruction : region) {
    const Op op = instruction.op;
    if (op == Op::for_ || op == Op::loop) {
      cycles += turns_of(instruction, ranges) * cycles_of(instruction.regions[0], ranges, lanes);
    } else if (op == Op::if_) {
      for (const ir::Region& arm : instruction.regions) cycles += 1 + cycles_of(arm, ranges, lanes);
    } else if (op >= Op::cbrt && op <= Op::pow) {
      cycles += 40;
    } else if (op == Op::div || op == Op::rem || op == Op::sqrt || op == Op::rsqrt) {
      cycles += 6;
    } else if (op == Op::fetch) {
      cycles += lanes.of(instruction.operands[0]).linear() ? 2 : 12;
    } else if (op != Op::constant) {
      cycles += 0.5;
    }
  }
  return cycles;
}

/// The most vector variables that one innermost loop changes.
std::size_t carried_vectors(const ir::Kernel& kernel, const ir::Lanes& lanes) {
  std::size_t most = 0;
  ir::walk(kernel.body, [&](const ir::Instruction& loop) {
    if (loop.op != Op::for_ && loop.op != Op::loop) return;
    std::set<std::uint32_t> slots;
    bool innermost = true;
    ir::walk(loop.regions[0], [&](const ir::Instruction& instruction) {
      innermost &= instruction.op != Op::for_ && instruction.op != Op::loop;
      if (instruction.op == Op::store && !lanes.of_slot(instruction.target).linear()) slots.insert(instruction.target);
    });
    if (innermost) most = std::max(most, slots.size());
  });
  return most;
}

/// Independent vectors hide each other's latency, for as long as there are registers and cells for them.
unsigned choose_vectors(const ir::Kernel& kernel, const Target& target, const ir::Lanes& lanes) {
  if (kernel.grid[0].high < std::int64_t{target.lanes()} ||
      ir::features_of(kernel).local_bytes > kMaxVectors * kMaxWideLocalBytes) {
    return 0;
  }
  std::size_t instructions = 0;
  ir::walk(kernel.body, [&](const ir::Instruction& instruction) {
    instructions += instruction.result && lanes.of(instruction.result).linear() ? 0 : 1;
  });
  const std::size_t carried = carried_vectors(kernel, lanes);
  const std::uint64_t local_bytes = ir::features_of(kernel).local_bytes;
  const auto fits = [&](unsigned vectors) {
    const unsigned step = vectors * target.lanes();
    const bool fills_rows =
        kernel.grid[0].high >= 4 * std::int64_t{step} || (kernel.grid[0].high % step == 0 && !lanes.assumes_anything());
    return fills_rows && most_cells(kernel) >= kFewestSteps * step && vectors * instructions <= kMaxWideInstructions &&
           vectors * (carried + 1) <= target.registers && vectors * local_bytes <= kMaxVectors * kMaxWideLocalBytes;
  };
  unsigned vectors = kMaxVectors;
  while (vectors > 1 && !fits(vectors)) vectors /= 2;
  return vectors;
}

/// Whether lanes read down a column, so that the next row of cells wants the cache lines that this one fetched.
bool reads_columns(const ir::Kernel& kernel, const ir::Lanes& lanes) {
  bool found = false;
  ir::walk(kernel.body, [&](const ir::Instruction& instruction) {
    found |= instruction.op == Op::fetch && std::abs(lanes.of(instruction.operands[0]).stride) >= kLineApart;
  });
  return found;
}

bool should_stream(const ir::Kernel& kernel, const Target& target) {
  const auto& [x, y, z] = kernel.grid;
  double bytes = 0;
  for (const ir::Output& output : kernel.outputs) {
    bytes += static_cast<double>(output.components() * ir::size_of(output.element));
  }
  const bool aligned = (y.high == 1 && z.high == 1) || (x.fixed() && x.low % target.lanes() == 0);
  return aligned && bytes * static_cast<double>(x.low) * static_cast<double>(y.low * z.low) >= kStreamingBytes;
}

}  // namespace

ir::Coordinates Plan::merged(ir::Coordinates grid) const {
  for (unsigned merge = 0; merge < merges; ++merge) grid = {grid[0] * grid[1], grid[2], 1};
  return grid;
}

Plan make_plan(const ir::Kernel& kernel, const Target& target) {
  if (std::ranges::any_of(kernel.slots, [](const ir::Slot& slot) { return slot.length > kMaxLocalLength; })) {
    throw backend::Error(POLYKERN_UNSUPPORTED, fmt::format("a local array has over {} elements", kMaxLocalLength));
  }
  Plan plan{.kernel = kernel};
  for (; has_short_rows(plan.kernel, target); ++plan.merges) plan.kernel = ir::merge_rows(plan.kernel);
  plan.kernel = ir::flatten_reads(plan.kernel);

  const ir::Ranges ranges(plan.kernel);
  const ir::Lanes lanes(plan.kernel, ranges, {.lanes = target.lanes(), .interior = true});
  plan.vectors = choose_vectors(plan.kernel, target, lanes);
  const unsigned vectors = std::max(plan.vectors, 1U);
  plan.step = static_cast<std::int32_t>(vectors * target.lanes());
  plan.strip = reads_columns(plan.kernel, lanes) ? 1 : 0;
  plan.streams = should_stream(plan.kernel, target);
  plan.cycles_a_step = vectors * (1 + cycles_of(plan.kernel.body, ranges, lanes));
  return plan;
}

}  // namespace polykern::cpu
