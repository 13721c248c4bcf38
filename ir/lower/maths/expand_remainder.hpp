// Writes out the exact float `rem`. A modest quotient takes one division; any other takes a long division of the
// significands, as integers. A short whole constant for a divisor needs neither a branch nor a loop.
//
//                                if (quotient is modest) store $0, (%0 - trunc (%0 / %1) * %1)
//   %2 = rem %0, %1      =>      else for (...) store $1, (rem (shl (load $1), 7), significand of %1) ...
//                                %2 = load $0
#pragma once

#include "ir/term.hpp"

namespace polykern::ir {

/// An f64 remainder comes to need i64.
Kernel expand_remainder(const Kernel& kernel, Fma fma);

}  // namespace polykern::ir
