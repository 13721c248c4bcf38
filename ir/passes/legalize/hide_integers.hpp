// Keeps a driver's optimiser from changing what integer arithmetic gives, by mixing values with a zero that it cannot
// know. NVIDIA 580 makes a negation or an inversion a flag on the next instruction's operand, and loses some of those
// flags: `for (j = -r; j < r + 1; j++)` gets a single turn. Its GL makes a negation of `c ? 1 : 0` too.
//
//   %1 = neg %0                               %1 = sub %zero, %0
//   %3 = for @0 %1, %2 step 1 {      =>       %3 = for @0 (add %1, %zero), %2 step 1 {
#pragma once

#include "ir/kernel.hpp"

namespace polykern::ir {

/// If the zero is needed, it is an i32 scalar after the kernel's own, which must be given 0.
Kernel hide_integers(const Kernel& kernel);

}  // namespace polykern::ir
