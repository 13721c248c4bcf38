// Writes out what the shared expansions leave to the driver, or do with bits that are costly here: `min` and `max` of
// two variables, and `exp` and `log` where the driver's are not good enough.
//
//   %2 = max %0, %1      =>      %2 = select (lt %0, %1), %1, (select (lt %1, %0), %0, (what a tie gives))
#pragma once

#include "backends/gles2/texels/emulate/target.hpp"
#include "ir/kernel.hpp"

namespace polykern::gles2::texels {

ir::Kernel expand_basics(const ir::Kernel& kernel, const DriverTraits& driver);

}  // namespace polykern::gles2::texels
