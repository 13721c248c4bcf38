// Cuts a schedule down to what applies to a kernel, fits a machine, and keeps the code of bearable length.
#pragma once

#include "backends/gpu/schedule/schedule.hpp"
#include "ir/kernel.hpp"

namespace polykern::gpu {

/// The result spreads, or stages, or has an interior, but no two of these.
Schedule fit(Schedule schedule, const ir::Kernel& kernel, const DeviceModel& machine);

}  // namespace polykern::gpu
