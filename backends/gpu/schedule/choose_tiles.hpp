// A cost model for loops that read along both x and y, as a matrix product does. A large tile reads least, and a small
// one wastes least at the edges and leaves no core idle.
#pragma once

#include <vector>

#include "backends/gpu/schedule/profile.hpp"
#include "backends/gpu/schedule/schedule.hpp"

namespace polykern::gpu {

/// The few cheapest staged schedules, best first. None, if staging does not suit the kernel.
std::vector<Schedule> choose_tiles(const Profile& profile, const DeviceModel& machine);

}  // namespace polykern::gpu
