// The schedule of a kernel that changes its inputs. Its blocks are those that it would have with results instead. If it
// accumulates, its groups are made long enough that what they join at their end is little beside their work.
#include "backends/gpu/schedule/choose.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "backends/gpu/schedule/choose/profile.hpp"
#include "backends/gpu/schedule/passes/privatize.hpp"
#include "ir/analysis/access_patterns.hpp"
#include "ir/analysis/changes.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

constexpr std::uint32_t kAccumulatingGroup = 256;
/// With fewer atomics than this, a launch takes longer than their waiting for each other.
constexpr double kFewestAtomics = 4096;
/// Enough that a core is full, and that the last groups leave few cores idle.
constexpr double kGroupsOfCore = 16;
constexpr std::uint32_t kMostRounds = 256;
/// Of an invocation in all its rounds, so that a long launch can still be cut into short pieces.
constexpr double kMostWork = 50'000;

struct ChangeProfile {
  double atomics = 0;  ///< The accumulating ones that a cell runs. One in a loop counts as the heaviest loop's would.
  double entries = 0;  ///< Of the shared copies.
  Axes held = 0;       ///< Along these, an invocation keeps to one cell, so that elements can stay in variables.
  bool reduces = false;
  bool narrow = false;  ///< Some atomic reaches the input an element at a time.
};

/// Whether the stores of a run of cells become wide ones.
bool can_be_wide(const Instruction& atomic, const AccessPatterns& patterns) {
  if (atomic.op != Op::atomic || atomic.atomic() != Atomic::store) return false;
  const Instruction* around = patterns.parent(atomic);
  const Stride stride = patterns.along_axis(atomic, 0);
  std::optional<Affine> offset = patterns.offset(atomic);
  if ((around != nullptr && (patterns.flow_within(*around) & kAlongX) != 0) || !stride.dense() || !offset) return false;
  std::erase_if(offset->terms, [&](const auto& term) { return patterns.axes({.id = term.first}) == kAlongX; });
  return patterns.forms().alignment(*offset) % (4 / std::gcd(stride.elements, 4)) == 0 &&
         (stride.elements > 1 || offset->constant % 4 == 0);
}

ChangeProfile profile_changes(const Kernel& kernel, const KernelProfile& profile, const DeviceModel& device) {
  const AccessPatterns patterns(kernel);
  Axes wide = 0;
  for (std::uint32_t axis = 0; axis < 3; ++axis) wide |= profile.grid[axis] >= 8 ? axis_bit(axis) : 0;
  ChangeProfile found;
  for (const ChangedInput& change : changes_of(kernel)) {
    if (!change.accumulates || change.owned) {
      const auto is_wide = [&](const Instruction* atomic) { return can_be_wide(*atomic, patterns); };
      found.narrow = found.narrow || !std::ranges::all_of(change.atomics, is_wide);
      continue;
    }
    bool scatters = false;
    for (const Instruction* atomic : change.atomics) {
      const Axes axes = found.held | axes_of_element(*atomic, patterns);
      const bool reduces = (wide & ~axes) != 0;
      if (reduces) found.held = axes;
      found.reduces = found.reduces || reduces;
      scatters = scatters || !reduces;
      found.atomics += patterns.is_in_loop(*atomic) ? std::max(profile.loop.iterations, 1.0) : 1;
    }
    if (!scatters) continue;
    const std::uint32_t entries =
        change.accumulation ? private_entries(kernel.inputs[change.input], device.shared_bytes) : 0;
    found.entries += entries;
    found.narrow = found.narrow || entries == 0;
  }
  return found;
}

/// Moves the block off the held axes, and fills the group.
void shape_for_accumulating(Schedule& schedule, Axes held, const KernelProfile& profile, const DeviceModel& device) {
  const std::uint32_t cells = volume(schedule.block);
  for (std::uint32_t axis = 0; axis < 3; ++axis) {
    if ((held & axis_bit(axis)) != 0) schedule.block[axis] = schedule.run[axis] = 1;
  }
  for (std::uint32_t axis = 0; axis < 3; ++axis) {
    std::uint32_t& block = schedule.block[axis];
    while ((held & axis_bit(axis)) == 0 && volume(schedule.block) < cells && 4.0 * block <= profile.grid[axis])
      block *= 2;
  }
  schedule.threads = {1, 1, 1};
  const auto grow = [&](std::size_t axis, std::uint32_t most) {
    while (schedule.invocations() < std::min(kAccumulatingGroup, std::bit_floor(device.invocations)) &&
           schedule.threads[axis] < most && schedule.tile()[axis] < profile.grid[axis]) {
      schedule.threads[axis] *= 2;
    }
  };
  // A row of 32 joins its variables by shuffles alone.
  grow(0, 32);
  for (const std::size_t axis : {1U, 0U, 2U}) grow(axis, kAccumulatingGroup);
}

void add_rounds(Schedule& schedule, const ChangeProfile& found, const KernelProfile& profile,
                const DeviceModel& device) {
  const auto groups = [&](std::uint32_t axis) {
    return std::ceil(profile.grid[axis] / schedule.tile()[axis] / schedule.rounds[axis]);
  };
  const auto wants_more = [&] {
    const double rounds = volume(schedule.rounds);
    const bool joins_much = rounds * volume(schedule.tile()) * found.atomics < 4 * found.entries;
    return groups(0) * groups(1) * groups(2) >= 2 * (joins_much ? 1 : kGroupsOfCore) * device.cores &&
           rounds < kMostRounds && rounds * volume(schedule.block) * profile.work < kMostWork;
  };
  for (std::uint32_t axis = 0; axis < 3; ++axis) {
    while ((found.held & axis_bit(axis)) == 0 && groups(axis) > 1 && wants_more()) schedule.rounds[axis] *= 2;
  }
}

}  // namespace

Schedule choose_for_changes(const Kernel& kernel, const DeviceModel& device) {
  const KernelProfile profile = profile_of(kernel);
  Schedule schedule = choose_for_one_launch(kernel, device);
  if (schedule.transpose && profile.width == 4) {
    schedule = {.threads = {8, 32, 1}, .block = {4, 4, 1}, .run = {4, 4, 1}};
  } else if (schedule != for_changes(schedule)) {
    schedule = plain_schedule(kernel, device);
  }
  const ChangeProfile found = profile_changes(kernel, profile, device);
  // Neighbouring invocations must then have neighbouring cells, or each access would touch four times the lines.
  if (found.narrow) schedule.run[0] = 1;
  const bool accumulates = found.reduces || found.entries > 0;
  schedule.privatize = !accumulates || profile.cells() * found.atomics >= kFewestAtomics;
  if (!accumulates || !schedule.privatize) return schedule;
  shape_for_accumulating(schedule, found.held, profile, device);
  add_rounds(schedule, found, profile, device);
  return schedule;
}

}  // namespace polykern::gpu
