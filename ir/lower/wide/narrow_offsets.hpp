// For a target whose buffers have fewer than 2^32 elements: computes the i64 offsets of `fetch` and `put` in 32 bits.
// They wrap, so a target with more than 2^31 must take an i32 offset as unsigned.
//
//   %2 = fetch in0, (mul (convert i64 %0), (convert i64 %1)), true      =>      %2 = fetch in0, (mul %0, %1), true
#pragma once

#include "ir/kernel.hpp"

namespace polykern::ir {

/// It leaves dead code behind.
Kernel narrow_offsets(const Kernel& kernel);

}  // namespace polykern::ir
