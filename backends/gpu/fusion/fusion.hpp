// From a small program to the one launch that a GPU runs for it.
#pragma once

#include <optional>

#include "backends/gpu/schedule/plan.hpp"
#include "ir/program/program.hpp"

namespace polykern::gpu {

/// Declines, with the reason, stages that cannot be one launch or would not gain by it. It builds no code.
void require_fusible(const ir::Program& stages, const std::optional<Schedule>& forced, const DeviceModel& device);

/// The one launch has the program's inputs, scalars and outputs, and its last stage's grid. It may still be declined.
LaunchSequence plan_fused_launch(const ir::Program& stages, const std::optional<Schedule>& forced,
                                 const DeviceModel& device, Arithmetic arithmetic);

}  // namespace polykern::gpu
