// Writes out `pow`, `cbrt`, `hypot`, `log2` and `log10`, with JavaScript's special cases and the results that must be
// exact. In f32 they rest on `exp` and `log`; no GPU has those in f64, so there they are written out too. A constant
// exponent folds most of `pow` away.
//
//   %1 = pow %0, 3.0      =>      %1 = mul %0, (mul %0, %0)
#pragma once

#include "ir/term.hpp"

namespace polykern::ir {

/// Only the operations of one `type` are expanded.
Kernel expand_powers(const Kernel& kernel, Fma fma, Type type = Type::f32);

}  // namespace polykern::ir
