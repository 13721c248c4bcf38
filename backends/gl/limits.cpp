#include "backends/gl/limits.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "backends/common/errors.hpp"

namespace polykern::gl {
namespace {

std::array<gpu::Limit, 10> options_of(Limits& limits) {
  return {{{"version", &limits.version, 30},
           {"compute", &limits.compute, 0},
           {"buffer_bytes", &limits.buffer_bytes, 128},
           {"local_bytes", &limits.local_bytes, 0},
           {"texture_layers", &limits.texture_layers, 8},
           {"bindings", &limits.bindings, 2},
           {"groups_per_axis", &limits.groups_per_axis, 1},
           {"group_size", &limits.group_size, 1},
           {"shared_bytes", &limits.shared_bytes, 0},
           {"subgroups", &limits.subgroups, 0}}};
}

void query_compute_limits(const egl::Current& gl, Limits& limits) {
  const auto number = [&](GLenum name) {
    GLint64 value = 0;
    gl->GetInteger64v(name, &value);
    return static_cast<std::uint64_t>(value);
  };
  const auto on_axis = [&](GLenum name, GLuint axis) {
    GLint value = 0;
    gl->GetIntegeri_v(name, axis, &value);
    return static_cast<std::uint64_t>(value);
  };
  limits.compute = limits.subgroups = 1;
  limits.buffer_bytes = number(GL_MAX_SHADER_STORAGE_BLOCK_SIZE);
  limits.bindings =
      std::min(number(GL_MAX_COMPUTE_SHADER_STORAGE_BLOCKS), number(GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS));
  limits.groups_per_axis = INT32_MAX;
  for (const GLuint axis : {0U, 1U, 2U}) {
    limits.groups_per_axis = std::min(limits.groups_per_axis, on_axis(GL_MAX_COMPUTE_WORK_GROUP_COUNT, axis));
  }
  limits.group_size =
      std::min(number(GL_MAX_COMPUTE_WORK_GROUP_INVOCATIONS), on_axis(GL_MAX_COMPUTE_WORK_GROUP_SIZE, 0));
  limits.shared_bytes = number(GL_MAX_COMPUTE_SHARED_MEMORY_SIZE);
}

/// GL_KHR_shader_subgroup lets a driver run a shader with fewer invocations in each subgroup than it reports, and has
/// no way to ask for full ones. A probe speaks only for its own shader, so it is trusted only where the subgroups are
/// the warps of GL_NV_shader_thread_group, which have one size.
std::uint32_t fixed_subgroup_size(const egl::Current& gl, const Limits& limits) {
  constexpr GLenum kSubgroupSize = 0x9532;
  constexpr GLenum kSubgroupFeatures = 0x9534;
  constexpr GLint kShuffleBit = 0x10;
  const auto& extensions = limits.drawing.extensions;
  if (!extensions.contains("GL_KHR_shader_subgroup") || !extensions.contains("GL_NV_shader_thread_group")) return 1;
  return (gl.integer(kSubgroupFeatures) & kShuffleBit) != 0 ? static_cast<std::uint32_t>(gl.integer(kSubgroupSize)) : 1;
}

}  // namespace

Limits limits_of(egl::Context& context, const backend::Properties& options) {
  const egl::Current gl(context);
  Limits limits{.drawing = query_limits(gl),
                .version = static_cast<std::uint64_t>(context.version()),
                .buffer_bytes = INT32_MAX,
                .texture_layers = static_cast<std::uint64_t>(gl.integer(GL_MAX_ARRAY_TEXTURE_LAYERS))};
  if (limits.version >= 31) query_compute_limits(gl, limits);
  gl.check("asking for limits");

  const std::uint64_t storage_bytes = std::exchange(limits.buffer_bytes, INT32_MAX);
  lower("gl", options, limits.drawing, options_of(limits));
  if (limits.version < 31) limits.compute = 0;
  if (limits.compute != 0) limits.buffer_bytes = std::min(limits.buffer_bytes, storage_bytes);
  if (limits.compute != 0 && limits.subgroups != 0) limits.subgroup_size = fixed_subgroup_size(gl, limits);
  if (limits.subgroup_size > limits.group_size) limits.subgroup_size = 1;
  limits.subgroups = limits.subgroup_size > 1 ? 1 : 0;
  return limits;
}

backend::Properties describe(Limits limits) {
  constexpr std::array kOfBoth{"version", "compute", "buffer_bytes", "local_bytes", "submission_ms"};
  constexpr std::array kOfCompute{"bindings", "groups_per_axis", "group_size", "shared_bytes", "subgroups"};
  backend::Properties properties = describe(limits.drawing, options_of(limits));
  std::erase_if(properties, [&](const auto& property) {
    const auto among = [&](const auto& names) { return std::ranges::find(names, property.first) != names.end(); };
    return !among(kOfBoth) && among(kOfCompute) != (limits.compute != 0);
  });
  if (limits.compute != 0) properties.emplace_back("subgroup_size", std::to_string(limits.subgroup_size));
  properties.insert(properties.end(), {{"i64", "0"}, {"f64", "0"}});
  return properties;
}

void require_features(const ir::Features& features, const Limits& limits) {
  if (features.f64) backend::decline("the kernel needs f64, which OpenGL ES lacks");
  if (features.i64) backend::decline("the kernel needs i64, which OpenGL ES lacks");
  gpu::require_at_most(features.local_bytes, limits.local_bytes, "bytes of local arrays");
}

void require_room(ir::Element element, std::uint64_t count, std::uint64_t most_bytes) {
  if (count <= most_bytes / size_of(element)) return;
  backend::decline("a tensor of {} {} elements is beyond the device's {} bytes to a tensor", count, name_of(element),
                   most_bytes);
}

}  // namespace polykern::gl
