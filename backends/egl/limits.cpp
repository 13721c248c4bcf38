#include "backends/egl/limits.hpp"

#include <algorithm>
#include <array>
#include <thread>
#include <vector>

#include "backends/common/errors.hpp"
#include "backends/gpu/quirks/words.hpp"

namespace polykern::egl {
namespace {

std::vector<gpu::Limit> numbers_of(Limits& limits, std::span<const gpu::Limit> more) {
  std::vector<gpu::Limit> numbers{{"max_texture_size", &limits.max_texture_size, 4},
                                  {"texture_units", &limits.texture_units, 1},
                                  {"draw_buffers", &limits.draw_buffers, 1},
                                  {"tile_texels", &limits.tile_texels, 1},
                                  {"submission_ms", &limits.submission_ms, 1}};
  for (const gpu::Limit& option : more) numbers.push_back(option);
  return numbers;
}

void keep_extensions(std::string_view backend_name, std::string_view list, Limits& limits) {
  const std::vector<std::string_view> allowed = gpu::words_of(list == "none" ? "" : list, " ,");
  for (const std::string_view name : allowed) {
    if (name.starts_with("GL_")) continue;
    backend::reject("{}'s option 'extensions' takes 'none' or names that begin with GL_, not '{}'", backend_name, name);
  }
  std::erase_if(limits.extensions, [&](const std::string& name) { return std::ranges::count(allowed, name) == 0; });
}

}  // namespace

Limits query_limits(const Current& gl) {
  Limits limits;
  for (const std::string_view name : gpu::words_of(gl.text(GL_EXTENSIONS), " ")) limits.extensions.emplace(name);
  std::array<GLint, 2> viewport{};
  gl->GetIntegerv(GL_MAX_VIEWPORT_DIMS, viewport.data());
  const GLint side = std::min({gl.integer(GL_MAX_TEXTURE_SIZE), viewport[0], viewport[1]});
  GLint draw_buffers = 1;
  if (gl.context().version() >= 30 || limits.extensions.contains("GL_EXT_draw_buffers")) {
    draw_buffers = std::min(gl.integer(GL_MAX_DRAW_BUFFERS), gl.integer(GL_MAX_COLOR_ATTACHMENTS));
  }
  limits.max_texture_size = static_cast<std::uint64_t>(side);
  limits.texture_units = static_cast<std::uint64_t>(gl.integer(GL_MAX_TEXTURE_IMAGE_UNITS));
  limits.draw_buffers = static_cast<std::uint64_t>(draw_buffers);
  limits.submission_ms = gpu::default_submission_ms(gl.context().info().kind);
  gl.check("asking for limits");
  return limits;
}

std::uint32_t cores_of(const Current& gl, const Limits& limits) {
  constexpr GLenum kSmCount = 0x933B;
  if (limits.extensions.contains("GL_NV_shader_thread_group")) return static_cast<std::uint32_t>(gl.integer(kSmCount));
  switch (gl.context().info().kind) {
    case POLYKERN_DISCRETE_GPU: return 64;
    case POLYKERN_INTEGRATED_GPU: return 16;
    default: return std::max(std::thread::hardware_concurrency(), 1U);
  }
}

gpu::Pace pace_of(const Current& gl, const Limits& limits) {
  return gpu::Pace::of(gl.context().info().kind, cores_of(gl, limits), limits.submission_ms);
}

void lower(std::string_view backend_name, const backend::Properties& options, Limits& limits,
           std::span<const gpu::Limit> more) {
  const std::vector<gpu::Limit> numbers = numbers_of(limits, more);
  for (const auto& option : options) {
    if (option.first == "extensions") {
      keep_extensions(backend_name, option.second, limits);
    } else {
      gpu::lower(backend_name, numbers, option, "extensions, quirks");
    }
  }
}

backend::Properties describe(Limits limits, std::span<const gpu::Limit> more) {
  return gpu::describe(numbers_of(limits, more));
}

}  // namespace polykern::egl
