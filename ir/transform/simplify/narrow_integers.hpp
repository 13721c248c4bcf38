// Computes in 32 bits what needs no more. C++ makes a 64-bit index of `x * size_t{3}`, but loops are counted, reads
// followed and vectors filled in 32.
//
//   %1 = mul (convert i64 %x), 3      =>      %1 = convert i64 (mul %x, 3)        if the ranges allow
//   %2 = convert i32 (add %a, %b)             %2 = add (convert i32 %a), (convert i32 %b)
#pragma once

#include "ir/kernel.hpp"

namespace polykern::ir {

/// It comes after `promote_slots`, so that the ranges know a loop's counter.
Kernel narrow_integers(const Kernel& kernel);

}  // namespace polykern::ir
