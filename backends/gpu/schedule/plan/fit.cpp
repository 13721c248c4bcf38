#include "backends/gpu/schedule/plan/fit.hpp"

#include <algorithm>
#include <bit>

#include "backends/gpu/schedule/passes/passes.hpp"
#include "backends/gpu/schedule/passes/shared_tiles.hpp"
#include "ir/analysis/reductions.hpp"
#include "ir/atomics.hpp"
#include "ir/features.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

constexpr std::uint64_t kMostCells = 256;
constexpr std::uint64_t kMostInstructions = 40'000;
/// Of all the block's arrays together.
constexpr std::uint64_t kMostLocalBytes = 1024;

void halve_longest(Extent& extent) { *std::ranges::max_element(extent) /= 2; }

void halve_group(Schedule& schedule) {
  if (schedule.lanes > volume(schedule.threads)) {
    schedule.lanes /= 2;
  } else {
    halve_longest(schedule.threads);
  }
}

void fit_code(Schedule& schedule, const Kernel& kernel) {
  const std::uint64_t length = instruction_count(kernel.body);
  const std::uint64_t local_bytes = features_of(kernel).local_bytes;
  const auto cells = [&] { return std::uint64_t{volume(schedule.block)}; };
  while (cells() > 1 &&
         (cells() > kMostCells || cells() * length > kMostInstructions || cells() * local_bytes > kMostLocalBytes)) {
    halve_longest(schedule.block);
  }
  const auto too_long = [&] {
    return cells() * length * schedule.unroll * std::max(schedule.stretch, 1U) > kMostInstructions;
  };
  while (schedule.unroll > 1 && too_long()) schedule.unroll /= 2;
  while (schedule.stretch > 1 && too_long()) schedule.stretch /= 2;
}

void fit_lanes(Schedule& schedule, const Kernel& kernel, const DeviceModel& device) {
  if (schedule.lanes > 1 && reduction_loops(kernel).empty()) schedule.lanes = 1;
  while (schedule.lanes > 1 &&
         features_of(cross_thread_reduction(kernel, schedule, device)).shared_bytes * volume(schedule.block) >
             device.shared_bytes) {
    if (volume(schedule.block) > 1) {
      halve_longest(schedule.block);
    } else {
      halve_group(schedule);
    }
  }
  if (schedule.lanes == 1) schedule.stretch = 0;
}

void fit_shared_tiles(Schedule& schedule, const Kernel& kernel) {
  if (schedule.lanes > 1) schedule.transpose = false;
  if (schedule.stretch > 0 || schedule.tile()[2] > 1) {
    schedule.depth = 1;
    schedule.transpose = false;
  }
  if (schedule.depth == 1 && !schedule.transpose) return;
  const AccessPatterns patterns(kernel);
  bool cacheable = false;
  walk(kernel.body, [&](const Instruction& any) { cacheable = cacheable || !cacheable_reads(patterns, any).empty(); });
  if (!cacheable) schedule.depth = 1;
  schedule.transpose = schedule.transpose && !transposable_reads(patterns).empty();
}

void fit_changes(Schedule& schedule, const Kernel& kernel) {
  schedule.split = false;
  if (changes_inputs(kernel)) {
    schedule = for_changes(schedule);
  } else {
    schedule.rounds = {1, 1, 1};
    schedule.privatize = false;
  }
}

}  // namespace

Schedule fit(Schedule schedule, const Kernel& kernel, const DeviceModel& device) {
  fit_changes(schedule, kernel);
  schedule.parts = 1;
  schedule.share = false;
  schedule.product = false;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto most = std::bit_ceil(static_cast<std::uint32_t>(kernel.grid[axis].high));
    schedule.block[axis] = std::min(schedule.block[axis], most);
    schedule.threads[axis] = std::min(schedule.threads[axis], most / schedule.block[axis]);
    schedule.rounds[axis] = std::min(schedule.rounds[axis], most / schedule.tile()[axis]);
  }
  while (std::uint64_t{volume(schedule.threads)} * schedule.lanes > device.invocations) halve_group(schedule);
  fit_code(schedule, kernel);
  fit_lanes(schedule, kernel, device);
  fit_shared_tiles(schedule, kernel);
  for (std::size_t axis = 0; axis < 3; ++axis) schedule.run[axis] = std::min(schedule.run[axis], schedule.block[axis]);
  // All of a group must come to its group barriers by the same way.
  if (schedule.lanes > 1 || schedule.depth > 1 || schedule.transpose) schedule.interior = false;
  return schedule;
}

}  // namespace polykern::gpu
