// Takes the f64 out of a kernel of single precision, which has them only to keep whole numbers exact. Each becomes a
// `SoftDouble`, and the call fails with `Failure::too_large` where one of those cannot tell what the f64 would give.
//
//   %2 = mul f64 %0, %1      =>      %2 = mul i64 %0.floor, %1.floor
//                                    %3 = mul f32 %0.real, %1.real
#pragma once

#include "ir/kernel.hpp"

namespace polykern::ir {

/// An element of an f64 tensor is still read and emitted as one, through a `bitcast` from or to i64.
Kernel soften_doubles(const Kernel& kernel);

}  // namespace polykern::ir
