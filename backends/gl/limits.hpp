// What a context can do, the options that lower it, and what the backend declines on both of its paths.
#pragma once

#include <cstdint>

#include "backends/egl/limits.hpp"
#include "ir/features.hpp"

namespace polykern::gl {

/// Each number is also an option of that name, which can only lower it.
struct Limits {
  egl::Limits drawing{};
  std::uint64_t version = 30;  ///< 31 for ES 3.1.
  std::uint64_t compute = 0;   ///< 1 to use compute shaders, 0 for fragment shaders.
  std::uint64_t buffer_bytes = 0;
  /// Of a cell's arrays. A driver reserves this much for every thread that the chip can hold.
  std::uint64_t local_bytes = 32 << 10;
  std::uint64_t texture_layers = 0;
  std::uint64_t bindings = 0;
  std::uint64_t groups_per_axis = 0;
  std::uint64_t group_size = 0;
  std::uint64_t shared_bytes = 0;
  std::uint64_t subgroups = 0;  ///< It has shuffles, in subgroups that have one size in every shader.

  std::uint32_t subgroup_size = 1;  ///< 1 without `subgroups`. It is no option.
};

/// Throws for an option that is unknown, malformed, or too low to work with.
Limits limits_of(egl::Context& context, const backend::Properties& options);

/// Those that matter to the path in use.
backend::Properties describe(Limits limits);

/// Each throws the reason if the device lacks what is asked for.
void require_features(const ir::Features& features, const Limits& limits);
void require_room(ir::Element element, std::uint64_t count, std::uint64_t most_bytes);

}  // namespace polykern::gl
