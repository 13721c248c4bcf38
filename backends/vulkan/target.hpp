// What the planner is told of a device, and which of its plans the device must decline.
#pragma once

#include "backends/gpu/runtime/compute_plan.hpp"
#include "backends/vulkan/limits.hpp"

namespace polykern::vulkan {

gpu::ComputeTarget target_of(const Limits& limits);

/// Throws, with the reason, if the device cannot run the plan.
void require_room(const gpu::ComputePlan& plan, const Limits& limits);

}  // namespace polykern::vulkan
