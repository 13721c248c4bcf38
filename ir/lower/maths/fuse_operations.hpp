// Takes the liberties that `Kernel::relaxed` allows, so that the driver need be allowed none: a driver that may fuse
// also folds `x - x` to 0.
//
//   %3 = add (mul %0, %1), %2      =>      %3 = fma %0, %1, %2
//   %5 = div 1.0, (sqrt %4)                %5 = rsqrt %4
#pragma once

#include "ir/term.hpp"

namespace polykern::ir {

Kernel fuse_operations(const Kernel& kernel, Fma fma);

}  // namespace polykern::ir
