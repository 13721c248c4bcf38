// Drops the checks, clamps and comparisons that intervals decide, and marks the indices that are in range.
//
//   %1 = min %x, 639
//   %2 = read in0[%1]       =>      %2 = read in0[%x!]        (in a grid 640 wide)
#pragma once

#include "ir/kernel.hpp"

namespace polykern::ir {

Kernel use_ranges(const Kernel& kernel);

}  // namespace polykern::ir
