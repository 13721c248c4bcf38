// The passes that leave a GPU driver nothing to get wrong.
#pragma once

#include "ir/passes/legalize/refine_division.hpp"

namespace polykern::ir {

/// Gives a structured kernel with the same meaning and flat accesses. Of the f32 functions it uses only `div`, `rsqrt`,
/// `exp` and `log`, which may be off by a few units in the last place; those of f64 stay, but for `sqrt` and `rem`.
/// The target must round every operation as written, and keep NaN, the infinities and the sign of zero.
Kernel legalize(Kernel kernel, Fma fma, Division division = Division::approximate);

}  // namespace polykern::ir
