// Writes out the f32 `pow`, `cbrt`, `hypot`, `log2` and `log10`, with JavaScript's special cases and the results that
// must be exact. A constant exponent folds most of `pow` away.
//
//   %1 = pow %0, 3.0      =>      %1 = mul %0, (mul %0, %0)
#pragma once

#include "ir/passes/legalize/term.hpp"

namespace polykern::ir {

Kernel expand_powers(const Kernel& kernel, Fma fma);

}  // namespace polykern::ir
