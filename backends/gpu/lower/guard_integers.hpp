// Keeps integer operations away from what GPUs leave undefined. Afterwards no `div` is by zero or overflows, a `rem`
// has no negative operand and is not by zero, and a shift's count is within the width. Ranges spare most guards.
//
//   %2 = shl %0, %1      =>      %2 = shl %0, (bit_and %1, 31)
#pragma once

#include "ir/kernel.hpp"

namespace polykern::gpu {

ir::Kernel guard_integers(const ir::Kernel& kernel);

}  // namespace polykern::gpu
