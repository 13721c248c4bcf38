#include "backends/vulkan/plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backends/gpu/runtime/limits.hpp"

namespace polykern::vulkan {
namespace {

void require(bool condition, const std::string& reason) {
  if (!condition) throw backend::Error(POLYKERN_UNSUPPORTED, reason);
}

}  // namespace

glsl::ComputeTarget target_of(const Limits& limits, const glsl::Behaviour& behaviour) {
  glsl::ComputeTarget target{.machine = {.invocations = static_cast<std::uint32_t>(limits.group_size),
                                         .shared_bytes = static_cast<std::uint32_t>(limits.shared_bytes),
                                         .cores = static_cast<std::uint32_t>(limits.cores)},
                             .groups = limits.groups,
                             .push_words = static_cast<std::uint32_t>(limits.push_constant_bytes / 4),
                             .preserving_widths = limits.preserving_widths,
                             .behaviour = behaviour,
                             .float_atomics = limits.float_atomics != 0,
                             .f64_atomics = limits.f64_atomics != 0 && limits.i64 != 0,
                             .sure_instructions = gpu::sure_instructions(limits.cores, limits.submission_ms)};
  for (std::uint32_t& groups : target.groups)
    groups = std::min(groups, static_cast<std::uint32_t>(limits.groups_per_axis));
  return target;
}

void require_room(const glsl::ComputePlan& plan, const Limits& limits) {
  require(!plan.needs.f64 || limits.f64 != 0, "the kernel needs f64, which the device lacks");
  require(!plan.needs.i64 || limits.i64 != 0, "the kernel needs i64, which the device lacks");
  gpu::require_at_most(plan.needs.local_bytes, limits.local_bytes, "bytes of local arrays");
  for (const glsl::ComputeStep& step : plan.steps)
    gpu::require_at_most(step.bindings(), limits.bindings, "storage buffers");
}

}  // namespace polykern::vulkan
