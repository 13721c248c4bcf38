// From a cell kernel and a schedule to what a GPU runs. plan.cpp lists the passes in order.
#pragma once

#include <string>
#include <vector>

#include "ir/passes/legalize/legalize.hpp"
#include "ir/passes/schedule/schedule.hpp"

namespace polykern::ir {

struct Plan {
  /// Scheduled kernels, as legalising leaves them, to run in order. The last has the call's grid and outputs. Each of
  /// the others has the call's grid but for its fixed axes, and writes scratch buffers. Those are further inputs of
  /// the launches after it, of shape [z, y, x].
  std::vector<Kernel> launches{};
  std::string summary{};  ///< What was done, for the log.
};

/// Any schedule will do: it is cut down to what the kernel and the machine allow. A kernel that is scheduled already is
/// only legalised, and throws `std::length_error` if its groups are too large.
Plan make_plan(const Kernel& kernel, const Schedule& schedule, const Machine& machine, Arithmetic arithmetic);

}  // namespace polykern::ir
