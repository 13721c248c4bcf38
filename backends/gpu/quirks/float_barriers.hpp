// Optimisation barriers that keep a driver from changing what float arithmetic gives. Mesa folds `x * 0.0` and takes
// `x / 0.0` as undefined even when it is asked to be exact, and some targets have no way to ask.
//
//   %1 = mul %0, 0.0      =>      %1 = mul %0, (bitcast (bit_xor 0, %zero))
#pragma once

#include <cstdint>

#include "ir/kernel.hpp"
#include "ir/term.hpp"

namespace polykern::gpu {

/// Each level keeps more from the driver than the one before, and costs more.
enum class FloatBarriers : std::uint8_t {
  none,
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

/// It adds two i32 scalars after the kernel's own, which must be given 0. No pass that looks for constants or patterns
/// should follow.
ir::Kernel add_float_barriers(const ir::Kernel& kernel, FloatBarriers level, ir::Fma fma);

}  // namespace polykern::gpu
