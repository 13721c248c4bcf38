// What the scheduler is told of a device, and which of its plans the device must decline.
#pragma once

#include "backends/glsl/compute_plan.hpp"
#include "backends/vulkan/limits.hpp"

namespace polykern::vulkan {

glsl::ComputeTarget target_of(const Limits& limits, const glsl::Behaviour& behaviour);

/// Throws, with the reason, if the device cannot run the plan.
void require_room(const glsl::ComputePlan& plan, const Limits& limits);

}  // namespace polykern::vulkan
