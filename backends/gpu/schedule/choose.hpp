// Picks a schedule from what a kernel computes and reads, and from the size of the device.
#pragma once

#include <string>
#include <vector>

#include "backends/gpu/schedule/schedule.hpp"
#include "ir/kernel.hpp"

namespace polykern::gpu {

struct ScheduleChoice {
  std::vector<Schedule> schedules{};  ///< The best by estimate, then a few that are worth timing against it.
  std::string obstacle{};             ///< What ruled out a faster kind of schedule, if anything did.
};

ScheduleChoice choose(const ir::Kernel& kernel, const DeviceModel& device);

/// The best that needs no scratch buffer.
Schedule choose_for_one_launch(const ir::Kernel& kernel, const DeviceModel& device);

/// The same, for a kernel that changes its inputs, as `ir::promote_elements` leaves it.
Schedule choose_for_changes(const ir::Kernel& kernel, const DeviceModel& device);

/// One cell an invocation, as the kernel is written.
Schedule plain_schedule(const ir::Kernel& kernel, const DeviceModel& device);

}  // namespace polykern::gpu
