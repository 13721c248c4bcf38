// A cost model for loops that read along both x and y, as a matrix product does. A large tile reads least, and a small
// one wastes least at the edges and leaves no core idle.
#pragma once

#include <vector>

#include "ir/passes/schedule/profile.hpp"
#include "ir/passes/schedule/schedule.hpp"

namespace polykern::ir {

/// The few cheapest staged schedules, best first. None, if staging does not suit the kernel.
std::vector<Schedule> choose_tiles(const Profile& profile, const Machine& machine);

}  // namespace polykern::ir
