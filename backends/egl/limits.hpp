// What a context can do, and the options that lower it.
#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "backends/egl/context.hpp"
#include "backends/gpu/runtime/limits.hpp"
#include "backends/gpu/runtime/pacer.hpp"

namespace polykern::egl {

/// Each member is also an option of that name, which can only lower it.
struct Limits {
  std::uint64_t max_texture_size = 0;  ///< Of a side that can be both sampled and drawn to.
  std::uint64_t texture_units = 0;     ///< Of a fragment shader.
  std::uint64_t draw_buffers = 0;
  std::uint64_t tile_texels = 1 << 22;  ///< Of one draw.
  std::uint64_t submission_ms = 0;
  /// The option lists those that may be used, with commas between, or is "none".
  std::set<std::string, std::less<>> extensions{};
};

Limits query_limits(const Current& gl);

/// The multiprocessors; a guess, where the driver does not say.
std::uint32_t cores_of(const Current& gl, const Limits& limits);
gpu::Pace pace_of(const Current& gl, const Limits& limits);

/// Applies options to `limits` and `more`. Throws for one that is unknown, malformed, or too low to work with.
void lower(std::string_view backend_name, const backend::Properties& options, Limits& limits,
           std::span<const gpu::Limit> more = {});

/// The numbers, without the extensions.
backend::Properties describe(Limits limits, std::span<const gpu::Limit> more = {});

}  // namespace polykern::egl
