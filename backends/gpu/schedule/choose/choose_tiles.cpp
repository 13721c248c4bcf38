#include "backends/gpu/schedule/choose/choose_tiles.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "backends/gpu/schedule/choose/hardware.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

// A core, fitted to the times of some 600 schedules of 25 products on NVIDIA's Hopper. Others differ by small factors.
constexpr double kWarpInstructionsPerCycle = 4;
constexpr double kSharedBytes = 228e3;
constexpr double kCacheBytes = 256 << 10;  ///< Its share of the second-level cache.

// What a word costs, in instructions.
constexpr double kWideLoad = 0.55;  ///< From a tile.
constexpr double kNarrowLoad = 3.4;
constexpr double kWideFill = 8.4;  ///< From an input into a tile.
constexpr double kNarrowFill = 10;
constexpr double kTransposedFill = 11.8;  ///< On top of that.
constexpr double kJoin = 4.1;             ///< From another lane.
constexpr double kWidePut = 9.5;
constexpr double kNarrowPut = 115;

/// What filling a tile costs on top, where no other group computes meanwhile.
constexpr double kLoneFill = 0.5;
/// The part of a warp's time in which it stalls, unless another warp can run.
constexpr double kLoneWarp = 0.2;

// In cycles.
constexpr double kCacheLatency = 450;
constexpr double kMemoryLatency = 1400;
constexpr double kStallPerGroup = 870;  ///< For the first tile.
constexpr double kStallPerDirectRead = 1370;
constexpr double kLaunchCycles = 7000;
constexpr double kScratchWordCycles = 0.43;

constexpr double kMostRegisters = 168;
constexpr double kMostFetched = 24;
constexpr double kMostFetchedBesideLargeBlock = 16;
// In instructions.
constexpr double kLongestWritten = 1000;
constexpr double kLongestChunk = 1400;
constexpr double kLongestTiledBlock = 5000;

constexpr std::size_t kOffers = 6;

/// The cached values that a block, or a tile, needs for one iteration.
double words_for(const LoopProfile& loop, Extent cells) {
  return loop.cacheable[0] * cells[0] + loop.cacheable[1] * cells[1];
}

/// What an invocation fetches of the next tile, for one read along an axis. It is at least one access.
double fetched_along(const LoopProfile& loop, const Schedule& schedule, std::size_t axis) {
  const double share = 1.0 * schedule.tile()[axis] * schedule.depth / volume(schedule.threads);
  return std::max(share, loop.caches_wide ? 4.0 : 1.0);
}

double fetched_by(const LoopProfile& loop, const Schedule& schedule) {
  return loop.cacheable[0] * fetched_along(loop, schedule, 0) + loop.cacheable[1] * fetched_along(loop, schedule, 1);
}

double shared_bytes_for(const LoopProfile& loop, const Schedule& schedule) {
  const double words = words_for(loop, schedule.tile()) + 4 * (loop.cacheable[0] + loop.cacheable[1]);
  const double joins = schedule.lanes > 1 ? loop.join_bytes * volume(schedule.tile()) : 0;
  return (2 * schedule.depth * words * loop.element_bytes + joins) * schedule.lanes;
}

double registers_for(const LoopProfile& loop, const Schedule& schedule) {
  const double words = loop.variables * volume(schedule.block) + 2 * words_for(loop, schedule.block);
  // Each read that is not wide holds an address.
  return 24 + (words + fetched_by(loop, schedule)) * loop.element_bytes / 4 +
         (loop.caches_wide ? 0 : 2 * fetched_by(loop, schedule));
}

/// The instructions of one invocation in one iteration, with this many groups on a core.
double iteration_length(const LoopProfile& loop, const Schedule& schedule, double resident) {
  // The profile counts a quarter for a product that is fused with its sum.
  double length = 0.8 * loop.pair_work * volume(schedule.block);
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const double filling =
        loop.cacheable[axis] * (loop.caches_wide ? kWideFill : kNarrowFill) + loop.downward[axis] * kTransposedFill;
    length += loop.cacheable[axis] * schedule.block[axis] * (schedule.block[axis] >= 4 ? kWideLoad : kNarrowLoad);
    length += filling * fetched_along(loop, schedule, axis) / schedule.depth * (1 + kLoneFill / resident);
  }
  return length;
}

/// The instructions for one cell outside the loop, which each of its lanes repeats.
double ending_length(const KernelProfile& profile, const Schedule& schedule) {
  const double joins = schedule.lanes > 1 ? schedule.lanes * profile.loop.join_bytes / 4.0 : 0;
  return profile.work - profile.loop.work + joins * kJoin + (profile.wide_results ? kWidePut : kNarrowPut);
}

double latency_for(const KernelProfile& profile, const DeviceModel& device) {
  const LoopProfile& loop = profile.loop;
  const double words = (loop.cacheable[0] * profile.grid[0] + loop.cacheable[1] * profile.grid[1]) * profile.grid[2];
  return words * loop.iterations * loop.element_bytes > kCacheBytes * device.cores ? kMemoryLatency : kCacheLatency;
}

double cycles_for(const KernelProfile& profile, const Schedule& schedule, const DeviceModel& device) {
  const LoopProfile& loop = profile.loop;
  const Extent tile = schedule.tile();
  const double invocations = schedule.invocations();
  const double groups =
      std::ceil(profile.grid[0] / tile[0]) * std::ceil(profile.grid[1] / tile[1]) * profile.grid[2] * schedule.parts;
  const double groups_per_core = std::ceil(groups / device.cores);
  const double room = std::min(kCoreRegisters / registers_for(loop, schedule) / invocations,
                               kSharedBytes / shared_bytes_for(loop, schedule));
  const double resident = std::clamp(std::floor(room), 1.0, groups_per_core);
  // The warps that take turns to issue an instruction.
  const double warps = std::max(resident * invocations / kWarp / kWarpInstructionsPerCycle, 1.0);

  // A chunk cannot end before the next tile has arrived. The slower of the two counts, and both where they are close.
  const double issuing = iteration_length(loop, schedule, resident) * (warps + kLoneWarp / warps);
  const double iteration = std::cbrt(std::pow(issuing, 3) + std::pow(latency_for(profile, device) / schedule.depth, 3));
  const double iterations = loop.iterations / schedule.parts;
  const double unstaged = std::ceil(std::fmod(iterations, 4 * schedule.lanes) / schedule.lanes);
  const double wave = kStallPerGroup + iteration * iterations / schedule.lanes + unstaged * kStallPerDirectRead +
                      warps * volume(schedule.block) * ending_length(profile, schedule);
  const double cycles = wave * groups_per_core / resident;
  if (schedule.parts == 1) return cycles;
  return cycles + kLaunchCycles + profile.cells() * schedule.parts * loop.variables * kScratchWordCycles / device.cores;
}

double chunk_length(const LoopProfile& loop, const Schedule& schedule) {
  return schedule.depth * volume(schedule.block) * loop.pair_work;
}

bool fits(const KernelProfile& profile, const Schedule& schedule, const DeviceModel& device) {
  const LoopProfile& loop = profile.loop;
  const double registers = registers_for(loop, schedule);
  const std::uint32_t invocations = schedule.invocations();
  const std::uint32_t cells = volume(schedule.block);
  const bool has_room = invocations <= device.invocations && schedule.depth * schedule.lanes <= loop.iterations &&
                        shared_bytes_for(loop, schedule) <= device.shared_bytes;
  const double most_fetched = cells > 32 ? kMostFetchedBesideLargeBlock : kMostFetched;
  // A second group must fit beside the first, to work while that one waits.
  const bool has_registers = fetched_by(loop, schedule) <= most_fetched && registers <= kMostRegisters &&
                             2 * registers * invocations <= kCoreRegisters;
  const bool is_short = cells * (profile.length - loop.index_work) <= kLongestTiledBlock &&
                        (cells <= 16 || chunk_length(loop, schedule) <= kLongestChunk);
  return has_room && has_registers && is_short;
}

/// A lane has whole warps, and a group 2 to 8 of them.
void add_shapes(std::vector<Schedule>& shapes, Extent block, std::uint32_t depth, std::uint32_t most_lanes) {
  for (std::uint32_t across = 32; across >= 2; across /= 2) {
    for (std::uint32_t down = std::max(32 / across, 2U); across * down <= 256; down *= 2) {
      for (std::uint32_t lanes = 1; lanes <= most_lanes && across * down * lanes <= 256; lanes *= 2) {
        if (across * down * lanes < 64) continue;
        shapes.push_back(
            {.threads = {across, down, 1}, .block = block, .run = {4, 4, 1}, .depth = depth, .lanes = lanes});
      }
    }
  }
}

std::vector<Schedule> shapes_for(const LoopProfile& loop) {
  constexpr std::array<Extent, 9> kBlocks{
      {{8, 8, 1}, {8, 4, 1}, {4, 8, 1}, {4, 4, 1}, {4, 2, 1}, {2, 4, 1}, {2, 2, 1}, {1, 4, 1}, {1, 1, 1}}};
  std::vector<Schedule> shapes;
  for (const Extent block : kBlocks) {
    for (std::uint32_t depth = volume(block) < 16 ? 16 : 8; depth <= 32 && depth * volume(block) <= 512; depth *= 2)
      add_shapes(shapes, block, depth, loop.spreadable && loop.iterations_known ? 8 : 1);
  }
  return shapes;
}

}  // namespace

std::vector<Schedule> choose_tiles(const KernelProfile& profile, const DeviceModel& device) {
  const LoopProfile& loop = profile.loop;
  if (profile.has_arrays || profile.diverges || loop.cacheable[0] == 0 || loop.cacheable[1] == 0 ||
      loop.iterations < 16 || std::min(profile.grid[0], profile.grid[1]) < 4) {
    return {};
  }
  std::multimap<double, Schedule> ranked;
  for (Schedule schedule : shapes_for(loop)) {
    if (!fits(profile, schedule, device)) continue;
    // A longer chunk is left as a loop for the driver to unroll, which keeps the shader's text short.
    if (chunk_length(loop, schedule) <= kLongestWritten) schedule.unroll = schedule.depth;
    do {
      ranked.emplace(cycles_for(profile, schedule, device), schedule);
      schedule.parts *= 2;
    } while (loop.splittable && loop.iterations_known && schedule.parts <= 1024 &&
             loop.iterations / schedule.parts >= std::max(128U, schedule.depth * schedule.lanes));
  }
  std::vector<Schedule> best;
  for (auto entry = ranked.begin(); entry != ranked.end() && best.size() < kOffers; ++entry)
    best.push_back(entry->second);
  return best;
}

}  // namespace polykern::gpu
