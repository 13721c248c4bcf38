// Picks a schedule from what a kernel computes and reads, and from the size of the machine.
#pragma once

#include <string>
#include <vector>

#include "ir/kernel.hpp"
#include "ir/passes/schedule/schedule.hpp"

namespace polykern::ir {

struct Choice {
  std::vector<Schedule> schedules{};  ///< The best by estimate, then a few that are worth timing against it.
  std::string obstacle{};             ///< What ruled out a faster kind of schedule, if anything did.
};

Choice choose(const Kernel& kernel, const Machine& machine);

/// The best that needs no scratch buffer.
Schedule choose_for_one_launch(const Kernel& kernel, const Machine& machine);

/// One cell an invocation, as the kernel is written.
Schedule plain_schedule(const Kernel& kernel, const Machine& machine);

}  // namespace polykern::ir
