// Makes a driver compute the kernel's floats as they are written, with their NaNs, infinities and signed zeros.
// shader_builder.hpp says how an optimisation barrier works.
//
//   %2 = add %0, %1      =>      %2 = mul (add (mul %0, one), (mul (add %1, another minus zero), another one)), one
//   %3 = mul %2, 0.0             %3 = add (mul %2, zero), minus zero
//   %4 = lt %3, %0               %4 = bit_and (lt %3, %0), (neither is NaN)
#pragma once

#include "backends/gles2/texels/emulate/uniforms.hpp"

namespace polykern::gles2::texels {

/// No product is left for the driver to fuse, even in a relaxed kernel. Mesa would make `a * (one + b)` of
/// `a * one + a * b`, which can be infinite where the sum is NaN.
ir::Kernel arithmetic_barriers(const ir::Kernel& kernel, Uniforms& uniforms);

}  // namespace polykern::gles2::texels
