// Taking a float apart and putting it together again costs dozens of operations here. This computes the commonest uses
// of its bits directly: testing the sign, copying the sign, and dropping low bits of the significand.
//
//   %2 = lt (bitcast i32 %0), 0      =>      %2 = bit_or (lt %0, 0.0), (lt (div 1.0, %0), 0.0)
#pragma once

#include "backends/gles2/texels/emulate/target.hpp"
#include "backends/gles2/texels/emulate/uniforms.hpp"

namespace polykern::gles2::texels {

/// Its formulas have optimisation barriers of their own, so it comes after `arithmetic_barriers`.
ir::Kernel avoid_bitcasts(const ir::Kernel& kernel, const DriverTraits& driver, Uniforms& uniforms);

}  // namespace polykern::gles2::texels
