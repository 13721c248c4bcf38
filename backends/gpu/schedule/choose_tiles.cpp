#include "backends/gpu/schedule/choose_tiles.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace polykern::gpu {

using namespace ir;

namespace {

// A core, fitted to NVIDIA's Hopper. Others differ by small factors.
constexpr double kWarp = 32;
constexpr double kWarpInstructionsACycle = 4;
constexpr double kRegisters = 65536;
constexpr double kCacheWordsACycle = 2;
constexpr double kStallARound = 400;   ///< For the next tile and the barrier. The groups on a core stall together.
constexpr double kStallAGroup = 5000;  ///< For the first tile, and to write the results.
constexpr double kLaunchCycles = 12000;

constexpr double kMostRegisters = 168;
constexpr double kMostFetched = 16;
// In instructions.
constexpr double kLongestWritten = 1000;
constexpr double kLongestRound = 1400;
constexpr double kLongestTiledBlock = 5000;

constexpr std::size_t kOffers = 6;

/// The staged values that a block, or a tile, needs for one turn.
double words_for(const LoopProfile& loop, Extent cells) {
  return loop.stageable[0] * cells[0] + loop.stageable[1] * cells[1];
}

/// What an invocation holds of the next tile.
double fetched_by(const LoopProfile& loop, const Schedule& schedule) {
  return words_for(loop, schedule.tile()) * schedule.depth / schedule.invocations();
}

double registers_for(const LoopProfile& loop, const Schedule& schedule) {
  const double words = loop.variables * volume(schedule.block) + 2 * words_for(loop, schedule.block);
  // Each read that is not wide holds an address.
  return 24 + (words + fetched_by(loop, schedule)) * loop.element_bytes / 4 +
         (loop.stages_wide ? 0 : 2 * fetched_by(loop, schedule));
}

double cycles_for(const Profile& profile, const Schedule& schedule, const DeviceModel& machine) {
  const LoopProfile& loop = profile.loop;
  const Extent tile = schedule.tile();
  const double invocations = schedule.invocations();
  const double groups =
      std::ceil(profile.grid[0] / tile[0]) * std::ceil(profile.grid[1] / tile[1]) * profile.grid[2] * schedule.parts;
  const double groups_a_core = std::ceil(groups / machine.cores);
  const double resident =
      std::clamp(std::floor(kRegisters / registers_for(loop, schedule) / invocations), 1.0, groups_a_core);

  // Of one invocation in one turn. A wide load from shared memory holds up as much as eight instructions.
  double loads = 0;
  for (std::size_t axis = 0; axis < 2; ++axis) loads += loop.stageable[axis] * std::ceil(schedule.block[axis] / 4.0);
  const double filling = 7 * words_for(loop, tile) / invocations + 16.0 / schedule.depth;
  const double issued = std::max(loop.pair_work * volume(schedule.block) + loads, 8 * loads) + filling;

  const double issuing = issued * std::max(invocations / kWarp / kWarpInstructionsACycle, 1 / resident);
  const double turn =
      std::max(issuing, words_for(loop, tile) / kCacheWordsACycle) + kStallARound / schedule.depth / resident;
  const double turns = loop.turns / schedule.parts;
  // The turns that fill no round read the inputs directly.
  const double cycles =
      groups_a_core * (turn * (turns + 2 * std::fmod(turns, schedule.depth) + 8) + kStallAGroup / resident);
  if (schedule.parts == 1) return cycles;
  return cycles + kLaunchCycles +
         2 * profile.cells() * schedule.parts * loop.variables / kCacheWordsACycle / machine.cores;
}

double round_length(const LoopProfile& loop, const Schedule& schedule) {
  return schedule.depth * volume(schedule.block) * loop.pair_work;
}

bool fits(const Profile& profile, const Schedule& schedule, const DeviceModel& machine) {
  const LoopProfile& loop = profile.loop;
  const double words = words_for(loop, schedule.tile()) + 4 * (loop.stageable[0] + loop.stageable[1]);
  const double registers = registers_for(loop, schedule);
  const std::uint32_t invocations = schedule.invocations();
  const std::uint32_t cells = volume(schedule.block);
  const bool has_room = invocations >= 64 && invocations <= machine.invocations && schedule.depth <= loop.turns &&
                        2 * schedule.depth * words * loop.element_bytes <= machine.shared_bytes;
  // A second group must fit beside the first, to work while that one waits.
  const bool has_registers = fetched_by(loop, schedule) <= kMostFetched && registers <= kMostRegisters &&
                             2 * registers * invocations <= kRegisters;
  const bool is_short =
      cells * profile.length <= kLongestTiledBlock && (cells <= 16 || round_length(loop, schedule) <= kLongestRound);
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

std::vector<Schedule> choose_tiles(const Profile& profile, const DeviceModel& machine) {
  const LoopProfile& loop = profile.loop;
  if (profile.has_arrays || profile.diverges || loop.stageable[0] == 0 || loop.stageable[1] == 0 || loop.turns < 16 ||
      std::min(profile.grid[0], profile.grid[1]) < 4) {
    return {};
  }
  std::multimap<double, Schedule> ranked;
  for (Schedule schedule : shapes()) {
    if (!fits(profile, schedule, machine)) continue;
    // A longer round is left as a loop for the driver to unroll, which keeps the shader's text short.
    if (round_length(loop, schedule) <= kLongestWritten) schedule.unroll = schedule.depth;
    do {
      ranked.emplace(cycles_for(profile, schedule, machine), schedule);
      schedule.parts *= 2;
    } while (loop.splittable && loop.turns_known && schedule.parts <= 1024 && loop.turns / schedule.parts >= 128);
  }
  std::vector<Schedule> best;
  for (auto entry = ranked.begin(); entry != ranked.end() && best.size() < kOffers; ++entry)
    best.push_back(entry->second);
  return best;
}

}  // namespace polykern::gpu
