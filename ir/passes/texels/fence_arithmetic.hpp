// Makes a driver compute the kernel's floats as they are written, with their NaNs, infinities and signed zeros.
// machine.hpp says how a fence works.
//
//   %2 = add %0, %1      =>      %2 = mul (add (mul %0, one), (mul %1, another one)), one
//   %3 = mul %2, 0.0             %3 = add (mul %2, zero), minus zero
//   %4 = lt %3, %0               %4 = bit_and (lt %3, %0), (neither is NaN)
#pragma once

#include "ir/passes/texels/uniforms.hpp"

namespace polykern::ir::texels {

/// In a relaxed kernel, a product that only feeds a sum is left for the driver to fuse.
Kernel fence_arithmetic(const Kernel& kernel, Uniforms& uniforms);

}  // namespace polykern::ir::texels
