// What a device has proved that it can do. No GL call is made here.
#pragma once

#include <cstdint>

#include "backends/gles2/texels/emulate/target.hpp"
#include "ir/serial.hpp"

namespace polykern::gles2 {

inline constexpr std::uint64_t kNoBudget = UINT64_MAX;

/// All are plain numbers, so that options can lower them. A flag is 1 or 0. The defaults are those of the weakest
/// device that can run any kernel.
struct Abilities {
  std::uint64_t max_texture_size = 64;
  std::uint64_t texture_units = 8;
  std::uint64_t draw_buffers = 1;
  std::uint64_t float_textures = 0;  ///< RGBA32F can be drawn to, sampled and read back.
  std::uint64_t big_endian = 0;

  std::uint64_t highp = 1;           ///< Fragment shaders have 32-bit floats.
  std::uint64_t special_values = 1;  ///< They keep NaN, the infinities and the sign of zero.
  std::uint64_t exact_rounding = 1;  ///< Each sum and product is rounded to nearest, in the order written.
  std::uint64_t exact_division = 0;
  std::uint64_t exact_exp2 = 0;
  std::uint64_t accurate_exp_log = 0;
  std::uint64_t counter_indices = 0;

  std::uint64_t loop_bound = texels::kExactLimit;
  std::uint64_t loop_budget = kNoBudget;
  std::uint64_t local_bytes = 32 << 10;
  /// Of one shader. Beyond this, drivers take minutes to compile it.
  std::uint64_t instructions = 100'000;
};

void fields(auto& io, ir::Is<Abilities> auto& it) {
  io(it.max_texture_size, it.texture_units, it.draw_buffers, it.float_textures, it.big_endian);
  io(it.highp, it.special_values, it.exact_rounding, it.exact_division, it.exact_exp2, it.accurate_exp_log);
  io(it.counter_indices, it.loop_bound, it.loop_budget, it.local_bytes, it.instructions);
}

}  // namespace polykern::gles2
