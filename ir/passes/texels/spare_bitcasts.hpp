// Taking a float apart and putting it together again costs dozens of operations here. This computes the commonest uses
// of its bits directly: testing the sign, copying the sign, and dropping low bits of the significand.
//
//   %2 = lt (bitcast i32 %0), 0      =>      %2 = bit_or (lt %0, 0.0), (lt (div 1.0, %0), 0.0)
#pragma once

#include "ir/passes/texels/target.hpp"
#include "ir/passes/texels/uniforms.hpp"

namespace polykern::ir::texels {

/// It fences its own formulas, so it comes after `fence_arithmetic`.
Kernel spare_bitcasts(const Kernel& kernel, const Driver& driver, Uniforms& uniforms);

}  // namespace polykern::ir::texels
