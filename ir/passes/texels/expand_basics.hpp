// Writes out what the shared expansions leave to the driver, or do with bits that are dear here: `min` and `max` of two
// variables, and `exp` and `log` where the driver's are not good enough.
//
//   %2 = max %0, %1      =>      %2 = select (lt %0, %1), %1, (select (lt %1, %0), %0, (what a tie gives))
#pragma once

#include "ir/kernel.hpp"
#include "ir/passes/texels/target.hpp"

namespace polykern::ir::texels {

Kernel expand_basics(const Kernel& kernel, const Driver& driver);

}  // namespace polykern::ir::texels
