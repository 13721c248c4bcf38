// Writes out short counted loops, so that their counters become constants.
//
//   for %i = 0, 2 step 1 { A(%i) }      =>      A(0); A(1)
#pragma once

#include "ir/kernel.hpp"

namespace polykern::ir {

Kernel unroll(const Kernel& kernel);

}  // namespace polykern::ir
