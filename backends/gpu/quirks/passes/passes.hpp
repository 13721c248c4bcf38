// The passes that work around drivers' faults. quirks.def says which drivers get them.
// Each is explained at the top of its own file.
#pragma once

#include <cstdint>

#include "ir/kernel.hpp"
#include "ir/term.hpp"

namespace polykern::gpu {

ir::Kernel avoid_f64_trunc(const ir::Kernel& kernel);
ir::Kernel avoid_sign_extension(const ir::Kernel& kernel);
ir::Kernel avoid_abs_of_least(const ir::Kernel& kernel);
ir::Kernel clamp_indices(const ir::Kernel& kernel);
/// It comes after every pass that adds a scalar.
ir::Kernel vary_uniforms(const ir::Kernel& kernel);

/// Each of these may add one i32 scalar after the kernel's own, which must be given 0. The first two are for a
/// scheduled kernel with flat accesses.
ir::Kernel add_offset_barriers(const ir::Kernel& kernel);
ir::Kernel batch_reads(const ir::Kernel& kernel);
ir::Kernel add_integer_barriers(const ir::Kernel& kernel);
ir::Kernel add_narrowing_barriers(const ir::Kernel& kernel);
ir::Kernel add_copy_barriers(const ir::Kernel& kernel);
ir::Kernel add_idle_exits(const ir::Kernel& kernel);
ir::Kernel lengthen_branches(const ir::Kernel& kernel);

/// The value to give the scalar that `detect_cut_loops` adds. As a constant, it would let the driver unroll the loop.
/// Two would not do: Mesa moves the addition to the end of the iteration before, so that one already counts to two.
inline constexpr std::uint64_t kWitnessIterations = 3;

/// Adds an i32 scalar after the kernel's own, and the check.
ir::Kernel detect_cut_loops(const ir::Kernel& kernel);

/// Each level keeps more from the driver than the one before, and costs more.
enum class FloatBarriers : std::uint8_t {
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
