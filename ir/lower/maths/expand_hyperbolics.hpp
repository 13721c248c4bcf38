// Writes the hyperbolic functions, their inverses, `expm1` and `log1p` in terms of `exp` and `log`, without
// overflowing early or cancelling near zero.
//
//   %1 = tanh %0      =>      %2 = expm1 (2 * %0)
//                             %1 = select (%0 is large), 1, %2 / (%2 + 2)
#pragma once

#include "ir/term.hpp"

namespace polykern::ir {

/// Only the operations of one `type` are expanded.
Kernel expand_hyperbolics(const Kernel& kernel, Fma fma, Type type = Type::f32);

}  // namespace polykern::ir
