// Cuts a schedule down to what applies to a kernel, fits a device, and keeps the code of bearable length.
#pragma once

#include "backends/gpu/schedule/schedule.hpp"
#include "ir/kernel.hpp"

namespace polykern::gpu {

/// The result has an interior only without lanes and shared tiles, and lanes with shared tiles only without a stretch.
Schedule fit(Schedule schedule, const ir::Kernel& kernel, const DeviceModel& device);

}  // namespace polykern::gpu
