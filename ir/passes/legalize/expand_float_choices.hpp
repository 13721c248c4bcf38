// Writes out the float operations whose GPU namesakes treat NaN, zeros or halves differently from JavaScript: `min`,
// `max`, `round` and `sign`. It removes `fround` and the f64 `trunc` too.
//
//   %1 = max %0, 1.0      =>      %1 = select (lt %0, 1.0), 1.0, %0
#pragma once

#include "ir/kernel.hpp"

namespace polykern::ir {

Kernel expand_float_choices(const Kernel& kernel);

}  // namespace polykern::ir
