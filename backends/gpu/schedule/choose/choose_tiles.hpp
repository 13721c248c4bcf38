// A cost model for loops that read along both x and y, as a matrix product does. A large tile reads least, and a small
// one wastes least at the edges and leaves no core idle. Lanes and parts keep the cores busy where the cells are too
// few.
#pragma once

#include <vector>

#include "backends/gpu/schedule/choose/profile.hpp"
#include "backends/gpu/schedule/schedule.hpp"

namespace polykern::gpu {

/// The few cheapest schedules with shared tiles, best first. None, if those do not suit the kernel.
std::vector<Schedule> choose_tiles(const KernelProfile& profile, const DeviceModel& device);

}  // namespace polykern::gpu
