// What a device has proved that it can do. No GL call is made here.
#pragma once

#include <cstdint>

#include "backends/gles2/texels/emulate/target.hpp"
#include "ir/serial.hpp"

namespace polykern::gles2 {

/// The plain numbers are options, which can lower them. A flag is 1 or 0. The defaults are those of the weakest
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
  std::uint64_t local_bytes = 32 << 10;
  /// Of one shader. Beyond this, drivers take minutes to compile it.
  std::uint64_t instructions = 100'000;

  gpu::Quirks quirks{};  ///< Those for which no flag above stands.

  /// With all of the device's quirks.
  [[nodiscard]] texels::DriverTraits traits() const {
    gpu::Quirks all = quirks;
    all.rewritten_floats = true;  // ESSL 1.00 cannot forbid it.
    all.inexact_division |= exact_division == 0;
    all.inexact_exp2 |= exact_exp2 == 0;
    all.inaccurate_exp_log |= accurate_exp_log == 0;
    all.shared_counters |= counter_indices == 0;
    return {.big_endian = big_endian != 0, .loop_bound = loop_bound, .quirks = all};
  }
};

void fields(auto& io, ir::Is<Abilities> auto& it) {
  io(it.max_texture_size, it.texture_units, it.draw_buffers, it.float_textures, it.big_endian);
  io(it.highp, it.special_values, it.exact_rounding, it.exact_division, it.exact_exp2, it.accurate_exp_log);
  io(it.counter_indices, it.loop_bound, it.local_bytes, it.instructions, it.quirks);
}

}  // namespace polykern::gles2
