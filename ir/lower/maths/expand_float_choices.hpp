// Writes out the float operations whose GPU namesakes treat NaN, zeros or halves differently from JavaScript: `min`,
// `max`, `round` and `sign`. It removes `fround` and the f64 `trunc` too.
//
//   %1 = max %0, 1.0      =>      %1 = select (lt %0, 1.0), 1.0, %0
#pragma once

#include "ir/kernel.hpp"

namespace polykern::ir {

/// As the `immediate` of an f32 `min` or `max`, says that any result will do if an operand is NaN. Such a one stays.
inline constexpr std::uint64_t kAnyForNaN = 1;

/// A `min` or `max` that `ignores_nan()` stays.
/// With `ordered_zeros`, the target's own f32 `min` and `max` put -0 below 0, and are used for all but NaN.
Kernel expand_float_choices(const Kernel& kernel, bool ordered_zeros = false);

}  // namespace polykern::ir
