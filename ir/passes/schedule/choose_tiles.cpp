#include "ir/passes/schedule/choose_tiles.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace polykern::ir {
namespace {

// A core, after NVIDIA's: others differ by small factors.
constexpr double kWarp = 32;
constexpr double kWarpInstructionsACycle = 4;
constexpr double kRegisters = 65536;
constexpr double kCacheWordsACycle = 6;
constexpr double kMemoryLatency = 700;
constexpr double kLaunchCycles = 8000;

constexpr double kMostRegisters = 160;
constexpr double kLongestRound = 1400;  ///< Instructions that are written out.
constexpr std::size_t kOffers = 6;

/// The staged values that a block, or a tile, needs for one turn.
double words_for(const LoopProfile& loop, Extent cells) {
  return loop.stageable[0] * cells[0] + loop.stageable[1] * cells[1];
}

double registers_for(const LoopProfile& loop, const Schedule& schedule) {
  const double fetched = words_for(loop, schedule.tile()) * schedule.depth / schedule.invocations();
  return 24 + (loop.variables * volume(schedule.block) + 2 * words_for(loop, schedule.block) + fetched) *
                  loop.element_bytes / 4;
}

double cycles_for(const Profile& profile, const Schedule& schedule, const Machine& machine) {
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
  const double filling = 3 * words_for(loop, tile) / invocations + 16.0 / schedule.depth;
  const double issued = std::max(loop.pair_work * volume(schedule.block) + loads, 8 * loads) + filling;

  const double warps = invocations / kWarp;
  const double turn = std::max({issued * warps / kWarpInstructionsACycle * (1 + 2 / (warps * resident)),
                                words_for(loop, tile) / kCacheWordsACycle, kMemoryLatency / schedule.depth / resident});
  const double turns = loop.turns / schedule.parts;
  // The turns that fill no round read the inputs directly, and the first round waits for its tile.
  const double cycles = groups_a_core * turn * (turns + 2 * std::fmod(turns, schedule.depth) + schedule.depth + 8);
  if (schedule.parts == 1) return cycles;
  return cycles + kLaunchCycles +
         2 * profile.cells() * schedule.parts * loop.variables / kCacheWordsACycle / machine.cores;
}

bool fits(const Profile& profile, const Schedule& schedule, const Machine& machine) {
  const LoopProfile& loop = profile.loop;
  const double words = words_for(loop, schedule.tile()) + 4 * (loop.stageable[0] + loop.stageable[1]);
  return schedule.invocations() >= 64 && schedule.invocations() <= std::min(machine.invocations, 256U) &&
         2 * schedule.depth * words * loop.element_bytes <= machine.shared_bytes && schedule.depth <= loop.turns &&
         registers_for(loop, schedule) <= kMostRegisters &&
         volume(schedule.block) * profile.length <= 4 * kLongestRound;
}

std::vector<Schedule> shapes() {
  constexpr std::array<Extent, 8> kBlocks{
      {{8, 8, 1}, {8, 4, 1}, {4, 8, 1}, {4, 4, 1}, {4, 2, 1}, {2, 4, 1}, {2, 2, 1}, {1, 1, 1}}};
  std::vector<Schedule> all;
  for (const Extent block : kBlocks) {
    for (std::uint32_t across = 64; across > 0; across /= 2) {
      for (std::uint32_t down = 1; across * down <= 256; down *= 2) {
        for (const std::uint32_t depth : {8U, 16U, 32U}) {
          all.push_back({.threads = {across, down, 1}, .block = block, .run = {4, 4, 1}, .depth = depth});
        }
      }
    }
  }
  return all;
}

}  // namespace

std::vector<Schedule> choose_tiles(const Profile& profile, const Machine& machine) {
  const LoopProfile& loop = profile.loop;
  if (profile.has_arrays || profile.diverges || loop.stageable[0] == 0 || loop.stageable[1] == 0 || loop.turns < 16 ||
      std::min(profile.grid[0], profile.grid[1]) < 4) {
    return {};
  }
  std::multimap<double, Schedule> ranked;
  for (Schedule schedule : shapes()) {
    if (!fits(profile, schedule, machine)) continue;
    schedule.unroll = schedule.depth;
    while (schedule.unroll > 1 && schedule.unroll * volume(schedule.block) * loop.pair_work > kLongestRound)
      schedule.unroll /= 2;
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

}  // namespace polykern::ir
