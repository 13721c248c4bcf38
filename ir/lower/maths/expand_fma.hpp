// For a target whose `fma` rounds twice: computes the f32 one in f64. An f64 one stays, for the backend to decline.
//
//   %3 = fma %0, %1, %2      =>      %3 = convert f32 (sum rounded to odd of (%0 * %1) and %2, in f64)
#pragma once

#include "ir/kernel.hpp"

namespace polykern::ir {

Kernel expand_fma(const Kernel& kernel);

}  // namespace polykern::ir
