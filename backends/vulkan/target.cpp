#include "backends/vulkan/target.hpp"

#include <algorithm>

#include "backends/common/errors.hpp"
#include "backends/glsl/compute.hpp"
#include "backends/gpu/runtime/limits.hpp"

namespace polykern::vulkan {

gpu::ComputeTarget target_of(const Limits& limits) {
  gpu::ComputeTarget target{.emit = glsl::emit_compute,
                            .model = {.invocations = static_cast<std::uint32_t>(limits.group_size),
                                      .shared_bytes = static_cast<std::uint32_t>(limits.shared_bytes),
                                      .cores = static_cast<std::uint32_t>(limits.cores)},
                            .groups = limits.groups,
                            .push_words = static_cast<std::uint32_t>(limits.push_constant_bytes / 4),
                            .preserving_widths = limits.preserving_widths,
                            .float_atomics = limits.float_atomics != 0,
                            .f64_atomics = limits.f64_atomics != 0 && limits.i64 != 0,
                            .sure_instructions = gpu::sure_instructions(limits.cores, limits.submission_ms)};
  for (std::uint32_t& groups : target.groups)
    groups = std::min(groups, static_cast<std::uint32_t>(limits.groups_per_axis));
  return target;
}

void require_room(const gpu::ComputePlan& plan, const Limits& limits) {
  if (plan.needs.f64 && limits.f64 == 0) backend::decline("the kernel needs f64, which the device lacks");
  if (plan.needs.i64 && limits.i64 == 0) backend::decline("the kernel needs i64, which the device lacks");
  gpu::require_at_most(plan.needs.local_bytes, limits.local_bytes, "bytes of local arrays");
  for (const gpu::ComputeStep& step : plan.steps)
    gpu::require_at_most(step.bindings(), limits.bindings, "storage buffers");
}

}  // namespace polykern::vulkan
