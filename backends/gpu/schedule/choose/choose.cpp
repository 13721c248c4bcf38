#include "backends/gpu/schedule/choose.hpp"

#include <algorithm>
#include <bit>

#include "backends/gpu/schedule/choose/choose_tiles.hpp"
#include "backends/gpu/schedule/choose/profile.hpp"
#include "backends/gpu/schedule/passes/passes.hpp"
#include "ir/atomics.hpp"
#include "ir/transform/changes.hpp"
#include "ir/transform/products/matrix_product.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

constexpr std::uint32_t kGroupSize = 256;
/// The invocations that a core needs to hide the latency of memory.
constexpr double kBusyCore = 1024;
/// Below this many instructions in all, a launch takes longer than the work.
constexpr double kLeastWorkWorthScheduling = 20'000;
/// What a core runs in the time of one more launch.
constexpr double kLaunchCost = 1e6;
/// Longer code compiles slowly and gains little.
constexpr double kLongestBlock = 2000;

/// The greatest power of two up to a number, within limits.
std::uint32_t power_below(double number, std::uint32_t least, std::uint32_t most) {
  return std::bit_floor(static_cast<std::uint32_t>(std::max<double>(std::min<double>(number, most), least)));
}

/// Makes the group this large if the grid allows. Rows of 32 read whole cache lines, and several rows share theirs.
void shape_group(Schedule& schedule, const std::array<double, 3>& grid, std::uint32_t invocations,
                 std::uint32_t row = 32) {
  const auto grow = [&](std::size_t axis, std::uint32_t most) {
    while (schedule.invocations() < invocations && schedule.threads[axis] < most &&
           schedule.tile()[axis] < grid[axis]) {
      schedule.threads[axis] *= 2;
    }
  };
  schedule.threads = {1, 1, 1};
  grow(0, row);
  grow(1, kGroupSize / row);
  for (std::size_t axis = 0; axis < 3; ++axis) grow(axis, invocations);
}

/// A small grid gets small groups, so that it still spreads over the chip.
std::uint32_t group_for(double invocations, const DeviceModel& device) {
  return std::min(power_below(invocations / (8.0 * device.cores), 32, kGroupSize), std::bit_floor(device.invocations));
}

class ScheduleChooser {
 public:
  ScheduleChooser(const Kernel& kernel, const KernelProfile& profile, const DeviceModel& device)
      : kernel_(kernel), device_(device), profile_(profile), loop_(profile_.loop), busy_(kBusyCore * device.cores) {}

  ScheduleChoice run() && {
    const bool long_loop = loop_.iterations >= 16;
    if (profile_.cells() * profile_.work < kLeastWorkWorthScheduling * device_.cores && profile_.work < 1000) {
      choice_.obstacle = "there is too little work";
    } else if (const std::vector<Schedule> tiles = choose_tiles(profile_, device_); !tiles.empty()) {
      choice_.schedules = tiles;
    } else if (long_loop && loop_.spreadable && loop_.row_width > 0) {
      spread_rows();
    } else if (long_loop && loop_.spreadable && profile_.cells() < 4 * busy_) {
      spread_columns();
    } else if (profile_.has_arrays || profile_.diverges) {
      keep_cells_apart();
    } else if (profile_.transposed > 0 && profile_.transposed <= 2 &&
               std::min(profile_.grid[0], profile_.grid[1]) >= 16) {
      transpose();
    } else {
      if (long_loop && !loop_.spreadable && (loop_.row_width > 0 || profile_.cells() < busy_)) {
        choice_.obstacle = "the iterations of its loop must keep their order";
      }
      coarsen();
    }
    offer(plain_schedule(kernel_, device_));
    return std::move(choice_);
  }

 private:
  void offer(const Schedule& schedule) {
    if (std::ranges::count(choice_.schedules, schedule) == 0) choice_.schedules.push_back(schedule);
  }

  [[nodiscard]] std::uint32_t unroll_for(const Schedule& schedule, double instructions) const {
    if (profile_.innermost == 0) return 1;
    return power_below(instructions / (profile_.innermost * volume(schedule.block) * std::max(schedule.stretch, 1U)), 1,
                       8);
  }

  /// Splits the loop until the device is busy, as long as each lane keeps enough iterations.
  void split_if_idle(Schedule& schedule) const {
    const double invocations = profile_.cells() / volume(schedule.block) * schedule.lanes;
    const double iterations = loop_.iterations / schedule.lanes / std::max(schedule.stretch, 1U);
    if (!loop_.splittable || 2 * invocations > busy_ || iterations < 32) return;
    schedule.parts = power_below(std::min(2 * busy_ / invocations, iterations / 4), 1, 1024);
  }

  /// Lanes that are neighbours read along the cell's row.
  void spread_rows() {
    const double stretches = loop_.iterations / loop_.row_width;
    const double wanted = std::min(std::max(stretches / 8, 2 * busy_ / profile_.cells()), stretches);
    // Lanes should read whole sectors together, but a short row would cost each of them more to join than to read.
    const std::uint32_t fewest = power_below(stretches / 4, 4, 16 / loop_.row_width);
    const std::uint32_t lanes =
        power_below(wanted, fewest, loop_.iterations_known || profile_.cells() < 64 ? kGroupSize : 32);
    for (const std::uint32_t count : {lanes, std::max(lanes / 4, 4U), std::min(lanes * 2, kGroupSize)}) {
      Schedule schedule{.lanes = count, .stretch = loop_.row_width};
      shape_group(schedule, profile_.grid, kGroupSize);
      schedule.unroll = unroll_for(schedule, 128);
      split_if_idle(schedule);
      offer(schedule);
    }
  }

  /// Cells that are neighbours read together, and lanes only make up their number.
  void spread_columns() {
    const std::uint32_t first = profile_.first_axis;
    const bool blocks = !profile_.has_arrays && !profile_.diverges && (loop_.streams || profile_.shares[first]);
    const std::uint32_t cells =
        blocks ? power_below(std::min(profile_.grid[first] / 8, kLongestBlock / profile_.length), 1, 4) : 1;
    // Memory likes long rows, which leave the splitting to parts. Arithmetic likes many small groups, which share out
    // evenly.
    const std::uint32_t most_lanes = loop_.streams && loop_.splittable ? kGroupSize / 32 : kGroupSize / 8;
    for (const std::uint32_t block : {cells, std::max(cells / 2, 1U)}) {
      for (const std::uint32_t most : {most_lanes, most_lanes == 8 ? 32U : 8U}) {
        Schedule schedule;
        schedule.block[first] = block;
        schedule.run[0] = profile_.width;
        schedule.lanes = power_below(std::min(8 * busy_ * block / profile_.cells(), loop_.iterations / 8), 1, most);
        shape_group(schedule, profile_.grid, kGroupSize);
        while (schedule.invocations() < kGroupSize && 16 * schedule.lanes <= loop_.iterations) schedule.lanes *= 2;
        schedule.unroll = unroll_for(schedule, 256);
        split_if_idle(schedule);
        offer(schedule);
      }
    }
  }

  /// Cells that lie close together tend to take the same iterations, so a group's rows are short unless they read.
  void keep_cells_apart() {
    choice_.obstacle =
        profile_.has_arrays ? "each cell has arrays of its own" : "its cells take different iterations of a loop";
    // Two cells, one after the other, halve the groups to start and even out their lengths.
    const bool pairs = !profile_.has_arrays && !profile_.reads_in_loops && profile_.cells() > 64 * busy_ &&
                       profile_.grid[1] >= 64 && profile_.length < 200;
    for (const std::uint32_t cells : {pairs ? 2U : 1U, 1U}) {
      Schedule schedule{.block = {1, cells, 1}};
      shape_group(schedule, profile_.grid, group_for(profile_.cells(), device_) / cells,
                  profile_.diverges && !profile_.reads_in_loops ? 8 : 32);
      if (profile_.diverges) schedule.unroll = unroll_for(schedule, 128.0 * cells);
      offer(schedule);
    }
  }

  void transpose() {
    if (profile_.transposed * 32 * 65 * 8 <= device_.shared_bytes && 8 * profile_.length <= kLongestBlock &&
        profile_.cells() > 8 * busy_) {
      offer({.threads = {64, 4, 1}, .block = {1, 8, 1}, .transpose = true});
    }
    offer({.threads = {32, 8, 1}, .block = {1, 4, 1}, .transpose = true});
    // With wide accesses on both sides, a block can be transposed in registers.
    if (profile_.width == 4 && device_.wide_accesses)
      offer({.threads = {8, 32, 1}, .block = {4, 4, 1}, .run = {4, 4, 1}, .interior = true});
  }

  void coarsen() {
    // A loop keeps a core busy with fewer invocations than a few reads do.
    const double fewest = loop_.iterations >= 16 ? busy_ / 3 : busy_;
    const std::uint32_t most =
        power_below(std::min(profile_.cells() / fewest, kLongestBlock / profile_.length), 1, most_cells());
    // One invocation at a border holds up its 32 neighbours, which matters most where the cells run loops.
    const std::uint32_t best_row = profile_.has_borders && loop_.iterations > 0 ? 8 : 32;
    for (const std::uint32_t cells : {most, std::max(most / 2, 1U), std::min(most * 2, 16U)}) {
      for (const std::uint32_t row : {best_row, 16U}) {
        Schedule schedule = block_of(cells);
        shape_group(schedule, profile_.grid,
                    std::min(group_for(profile_.cells() / volume(schedule.block), device_), 128U), row);
        schedule.unroll = unroll_for(schedule, 256);
        schedule.interior = profile_.has_borders || (loop_.iterations < 16 && volume(schedule.block) > 1);
        offer(schedule);
      }
    }
  }

  /// A short row has a border in most of its groups of 32 runs, so its runs are single cells.
  [[nodiscard]] std::uint32_t width() const {
    return !device_.wide_accesses || (profile_.has_borders && profile_.grid[0] < 512) ? 1 : profile_.width;
  }

  /// A block at a border goes cell by cell, so a stencil's is small. A cell that walks along a row of its own keeps
  /// a line in the cache, which has room for about one an invocation.
  [[nodiscard]] std::uint32_t most_cells() const {
    if (loop_.row_width > 0 && loop_.streams) return 1;
    if (!profile_.has_borders) return 16;
    return width() > 1 || (profile_.length > 100 && !profile_.vector_cells) ? 8 : 4;
  }

  /// A run along x for wide accesses, then more cells along the axes where that saves reads.
  [[nodiscard]] Schedule block_of(std::uint32_t most) const {
    Schedule schedule;
    const auto grow = [&](std::size_t axis, std::uint32_t limit, bool neighbours) {
      Extent& block = schedule.block;
      while (block[axis] < limit && volume(block) < most && 4.0 * block[axis] <= profile_.grid[axis]) block[axis] *= 2;
      if (neighbours) schedule.run[axis] = block[axis];
    };
    grow(0, width(), true);
    for (const std::uint32_t limit : {2U, 4U, 8U}) {
      for (const std::size_t axis : {1U, 2U}) grow(axis, profile_.shares[axis] ? limit : 1, true);
    }
    // However they lie, a few cells keep more reads in flight.
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (volume(schedule.block) < 4) grow(axis, 4 * schedule.block[axis] / volume(schedule.block), false);
    }
    return schedule;
  }

  const Kernel& kernel_;
  const DeviceModel& device_;
  const KernelProfile& profile_;
  const LoopProfile& loop_;
  double busy_;  ///< The invocations that keep the whole device busy.
  ScheduleChoice choice_;
};

/// The loops get a launch of their own if their best schedule is one that atomics do not allow.
Schedule choose_with_split(const Kernel& kernel, const DeviceModel& device) {
  if (const auto halves = split_before_changes(kernel)) {
    Schedule schedule = choose(halves->front(), device).schedules.front();
    schedule.split = schedule != for_changes(schedule);
    if (schedule.split) return schedule;
  }
  return choose_for_changes(kernel, device);
}

}  // namespace

ScheduleChoice choose(const Kernel& kernel, const DeviceModel& device) {
  // With one schedule there is nothing to time, which would run the call again.
  if (changes_inputs(kernel)) return {{choose_with_split(promote_elements(kernel), device)}};
  if (const std::optional<Kernel> product = as_matrix_product(kernel)) {
    std::vector<Schedule> tiles = choose_tiles(profile_of(*product), device);
    for (Schedule& schedule : tiles) schedule.product = true;
    if (!tiles.empty()) return {tiles};
  }
  const KernelProfile profile = profile_of(kernel);
  ScheduleChoice choice = ScheduleChooser(kernel, profile, device).run();
  if (const auto steps = profile.loop.iterations > 0 ? share_loops(kernel) : std::nullopt) {
    const double saved = (profile.work - profile_of(steps->back()).work) * profile.cells();
    if (saved > kLaunchCost * device.cores) choice = {.schedules = {{.share = true}, choice.schedules.front()}};
  }
  return choice;
}

Schedule choose_for_one_launch(const Kernel& kernel, const DeviceModel& device) {
  KernelProfile profile = profile_of(kernel);
  profile.loop.splittable = false;
  return ScheduleChooser(kernel, profile, device).run().schedules.front();
}

Schedule plain_schedule(const Kernel& kernel, const DeviceModel& device) {
  std::array<double, 3> grid{};
  std::ranges::transform(kernel.grid, grid.begin(), [](Bounds axis) { return static_cast<double>(axis.high); });
  Schedule schedule;
  shape_group(schedule, grid, group_for(grid[0] * grid[1] * grid[2], device));
  return schedule;
}

}  // namespace polykern::gpu
