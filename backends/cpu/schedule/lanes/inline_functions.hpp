// Writes out the common f32 `Math` functions as formulas. A call to a library would push every vector out of its
// register, and keep the vectors of a step from overlapping.
//
//                            %n = nearest (%0 / log 2)
//   %1 = exp %0      =>      %1 = 2^%n * polynomial (%0 - %n * log 2)
#pragma once

#include "ir/kernel.hpp"

namespace polykern::cpu {

/// It needs `fma`. It leaves the calls in a kernel that is not `relaxed`, or has a great many of them.
ir::Kernel inline_functions(const ir::Kernel& kernel);

}  // namespace polykern::cpu
