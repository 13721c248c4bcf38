// Cuts a schedule down to what applies to a kernel, fits a machine, and keeps the code of bearable length.
#pragma once

#include "ir/kernel.hpp"
#include "ir/passes/schedule/schedule.hpp"

namespace polykern::ir {

/// The result spreads, or stages, or has an interior, but no two of these.
Schedule fit(Schedule schedule, const Kernel& kernel, const Machine& machine);

}  // namespace polykern::ir
