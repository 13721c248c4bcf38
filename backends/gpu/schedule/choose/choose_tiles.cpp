#include "backends/gpu/schedule/choose/choose_tiles.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace polykern::gpu {

using namespace ir;

namespace {

// A core, fitted to NVIDIA's Hopper. Others differ by small factors.
constexpr double kWarp = 32;
constexpr double kWarpInstructionsPerCycle = 4;
constexpr double kRegisters = 65536;
constexpr double kCacheWordsPerCycle = 2;
constexpr double kStallPerChunk = 400;   ///< For the next tile and the group barrier. A core's groups stall together.
constexpr double kStallPerGroup = 5000;  ///< For the first tile, and to write the results.
constexpr double kLaunchCycles = 12000;

constexpr double kMostRegisters = 168;
constexpr double kMostFetched = 16;
// In instructions.
constexpr double kLongestWritten = 1000;
constexpr double kLongestChunk = 1400;
constexpr double kLongestTiledBlock = 5000;

constexpr std::size_t kOffers = 6;

/// The cached values that a block, or a tile, needs for one iteration.
double words_for(const LoopProfile& loop, Extent cells) {
  return loop.cacheable[0] * cells[0] + loop.cacheable[1] * cells[1];
}

/// What an invocation holds of the next tile.
double fetched_by(const LoopProfile& loop, const Schedule& schedule) {
  return words_for(loop, schedule.tile()) * schedule.depth / schedule.invocations();
}

double registers_for(const LoopProfile& loop, const Schedule& schedule) {
  const double words = loop.variables * volume(schedule.block) + 2 * words_for(loop, schedule.block);
  // Each read that is not wide holds an address.
  return 24 + (words + fetched_by(loop, schedule)) * loop.element_bytes / 4 +
         (loop.caches_wide ? 0 : 2 * fetched_by(loop, schedule));
}

double cycles_for(const KernelProfile& profile, const Schedule& schedule, const DeviceModel& device) {
  const LoopProfile& loop = profile.loop;
  const Extent tile = schedule.tile();
  const double invocations = schedule.invocations();
  const double groups =
      std::ceil(profile.grid[0] / tile[0]) * std::ceil(profile.grid[1] / tile[1]) * profile.grid[2] * schedule.parts;
  const double groups_per_core = std::ceil(groups / device.cores);
  const double resident =
      std::clamp(std::floor(kRegisters / registers_for(loop, schedule) / invocations), 1.0, groups_per_core);

  // Of one invocation in one iteration. A wide load from shared memory holds up as much as eight instructions.
  double loads = 0;
  for (std::size_t axis = 0; axis < 2; ++axis) loads += loop.cacheable[axis] * std::ceil(schedule.block[axis] / 4.0);
  const double filling = 7 * words_for(loop, tile) / invocations + 16.0 / schedule.depth;
  const double issued = std::max(loop.pair_work * volume(schedule.block) + loads, 8 * loads) + filling;

  const double issuing = issued * std::max(invocations / kWarp / kWarpInstructionsPerCycle, 1 / resident);
  const double iteration =
      std::max(issuing, words_for(loop, tile) / kCacheWordsPerCycle) + kStallPerChunk / schedule.depth / resident;
  const double iterations = loop.iterations / schedule.parts;
  // The iterations that fill no chunk read the inputs directly.
  const double cycles = groups_per_core * (iteration * (iterations + 2 * std::fmod(iterations, schedule.depth) + 8) +
                                           kStallPerGroup / resident);
  if (schedule.parts == 1) return cycles;
  return cycles + kLaunchCycles +
         2 * profile.cells() * schedule.parts * loop.variables / kCacheWordsPerCycle / device.cores;
}

double chunk_length(const LoopProfile& loop, const Schedule& schedule) {
  return schedule.depth * volume(schedule.block) * loop.pair_work;
}

bool fits(const KernelProfile& profile, const Schedule& schedule, const DeviceModel& device) {
  const LoopProfile& loop = profile.loop;
  const double words = words_for(loop, schedule.tile()) + 4 * (loop.cacheable[0] + loop.cacheable[1]);
  const double registers = registers_for(loop, schedule);
  const std::uint32_t invocations = schedule.invocations();
  const std::uint32_t cells = volume(schedule.block);
  const bool has_room = invocations >= 64 && invocations <= device.invocations && schedule.depth <= loop.iterations &&
                        2 * schedule.depth * words * loop.element_bytes <= device.shared_bytes;
  // A second group must fit beside the first, to work while that one waits.
  const bool has_registers = fetched_by(loop, schedule) <= kMostFetched && registers <= kMostRegisters &&
                             2 * registers * invocations <= kRegisters;
  const bool is_short =
      cells * profile.length <= kLongestTiledBlock && (cells <= 16 || chunk_length(loop, schedule) <= kLongestChunk);
  return has_room && has_registers && is_short;
}

std::vector<Schedule> shapes() {
  constexpr std::array<Extent, 8> kBlocks{
      {{8, 8, 1}, {8, 4, 1}, {4, 8, 1}, {4, 4, 1}, {4, 2, 1}, {2, 4, 1}, {2, 2, 1}, {1, 1, 1}}};
  std::vector<Schedule> all;
  for (const Extent block : kBlocks) {
    for (std::uint32_t across = 64; across > 0; across /= 2) {
      for (std::uint32_t down = 1; across * down <= 256; down *= 2) {
        for (const std::uint32_t depth : {8U, 16U}) {
          if (depth > 8 && volume(block) > 16) continue;
          all.push_back({.threads = {across, down, 1}, .block = block, .run = {4, 4, 1}, .depth = depth});
        }
      }
    }
  }
  return all;
}

}  // namespace

std::vector<Schedule> choose_tiles(const KernelProfile& profile, const DeviceModel& device) {
  const LoopProfile& loop = profile.loop;
  if (profile.has_arrays || profile.diverges || loop.cacheable[0] == 0 || loop.cacheable[1] == 0 ||
      loop.iterations < 16 || std::min(profile.grid[0], profile.grid[1]) < 4) {
    return {};
  }
  std::multimap<double, Schedule> ranked;
  for (Schedule schedule : shapes()) {
    if (!fits(profile, schedule, device)) continue;
    // A longer chunk is left as a loop for the driver to unroll, which keeps the shader's text short.
    if (chunk_length(loop, schedule) <= kLongestWritten) schedule.unroll = schedule.depth;
    do {
      ranked.emplace(cycles_for(profile, schedule, device), schedule);
      schedule.parts *= 2;
    } while (loop.splittable && loop.iterations_known && schedule.parts <= 1024 &&
             loop.iterations / schedule.parts >= 128);
  }
  std::vector<Schedule> best;
  for (auto entry = ranked.begin(); entry != ranked.end() && best.size() < kOffers; ++entry)
    best.push_back(entry->second);
  return best;
}

}  // namespace polykern::gpu
