#include "backends/vulkan/limits.hpp"

#include <vector>

#include "backends/gpu/runtime/limits.hpp"

namespace polykern::vulkan {
namespace {

std::vector<gpu::Limit> options_of(Limits& limits) {
  return {
      {"buffer_bytes", &limits.buffer_bytes, 128},
      {"bindings", &limits.bindings, 2},
      {"push_constant_bytes", &limits.push_constant_bytes, 12},
      {"groups_per_axis", &limits.groups_per_axis, 1},
      {"group_size", &limits.group_size, 1},
      {"shared_bytes", &limits.shared_bytes, 0},
      {"cores", &limits.cores, 1},
      {"memory_bytes", &limits.memory_bytes, 1 << 20},
      {"local_bytes", &limits.local_bytes, 0},
      {"staging_bytes", &limits.staging_bytes, 4},
      {"submission_ms", &limits.submission_ms, 1},
      {"i64", &limits.i64, 0},
      {"f64", &limits.f64, 0},
      {"float_atomics", &limits.float_atomics, 0},
      {"f64_atomics", &limits.f64_atomics, 0},
      {"narrow_storage", &limits.narrow_storage, 0},
      {"subgroups", &limits.subgroups, 0},
  };
}

}  // namespace

Limits lowered(Limits limits, const backend::Properties& options) {
  for (const auto& option : options)
    gpu::lower("vulkan", options_of(limits), option, "optimize, quirks, schedule, tune");
  if (limits.subgroup_size > limits.group_size) limits.subgroups = 0;
  if (limits.subgroups == 0) limits.subgroup_size = 1;
  return limits;
}

backend::Properties describe(Limits limits) {
  backend::Properties properties = gpu::describe(options_of(limits));
  properties.emplace_back("subgroup_size", std::to_string(limits.subgroup_size));
  return properties;
}

}  // namespace polykern::vulkan
