// Computes in f64 the i64 arithmetic that stays within 2^53, such as that of an index. A Number is exact there, and
// many times as fast as a BigInt.
//
//   %2 = mul (convert i64 %0), (convert i64 %1)      =>      %2 = mul (convert f64 %0), (convert f64 %1)
//   %3 = convert i32 %2                                      %3 = wrap %2
#pragma once

#include "ir/kernel.hpp"

namespace polykern::core {

/// It leaves dead code behind.
ir::Kernel with_safe_integers_in_f64(const ir::Kernel& kernel);

}  // namespace polykern::core
