// From a cell kernel and a schedule to what a GPU runs. plan/plan.cpp lists the passes in order.
#pragma once

#include <string>
#include <vector>

#include "backends/gpu/lower/legalize.hpp"
#include "backends/gpu/schedule/schedule.hpp"

namespace polykern::gpu {

struct LaunchSequence {
  /// Scheduled kernels, as legalising leaves them, to run in order. The last has the call's grid and outputs. Each of
  /// the others has the call's grid but for its fixed axes, and writes scratch buffers. Those are further inputs of
  /// the launches after it, of shape [z, y, x].
  std::vector<ir::Kernel> launches{};
  std::string summary{};  ///< What was done, for the log.
};

/// The last passes, for a scheduled kernel whose arithmetic is legal. The result is verified.
ir::Kernel finish_launch(const ir::Kernel& scheduled, const DeviceModel& device);

/// Any schedule will do: it is cut down to what the kernel and the device allow. A kernel that is scheduled already is
/// only legalised, and declined with `backend::Error` if its groups are too large. Each launch is verified, so
/// `ir::InvalidKernel` means a fault in a pass.
LaunchSequence plan_launches(const ir::Kernel& kernel, const Schedule& schedule, const DeviceModel& device,
                             Arithmetic arithmetic);

}  // namespace polykern::gpu
