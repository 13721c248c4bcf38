// The error function, which no target has, in terms of `exp`.
#pragma once

#include "ir/term.hpp"

namespace polykern::ir {

/// Of an f32 or an f64. Near 0 its relative error is small too.
Term erf(Term x);

}  // namespace polykern::ir
