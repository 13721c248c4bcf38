// Keeps a driver's optimiser from changing what float arithmetic gives, by mixing values with a zero that it cannot
// know. Mesa folds `x * 0.0` and takes `x / 0.0` as undefined even under `precise`, and ESSL 3.00 has no `precise`.
//
//   %1 = mul %0, 0.0      =>      %1 = mul %0, (bitcast (bit_xor 0, %zero))
#pragma once

#include <cstdint>

#include "ir/kernel.hpp"
#include "ir/term.hpp"

namespace polykern::gpu {

enum class Hiding : std::uint8_t {
  nothing,
  /// The driver sees no zero or NaN, and cannot tell that one side of a comparison is negative. So it drops no `+ 0.0`,
  /// takes no NaN for equal to itself, and does not take `abs(x) >= -1.0` for true.
  constants,
  /// Those, and the zero of any read out of range; what comparisons give; and every change of sign. So it makes no 0
  /// of a product with an infinity, and no `a >= b` of `!(a < b)`.
  comparisons,
  /// The driver knows the value of no float, even after it has unrolled a loop.
  values,
  /// Nor does it see where an operand comes from, so it can fuse, reorder or cancel nothing.
  operations,
};

/// The i32 scalars that `hide_floats` adds after the kernel's own. Each must be given 0.
inline constexpr std::size_t kHiddenZeros = 2;

/// No pass that looks for constants or patterns should follow.
ir::Kernel hide_floats(const ir::Kernel& kernel, Hiding hiding, ir::Fma fma);

}  // namespace polykern::gpu
