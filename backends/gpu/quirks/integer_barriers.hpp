// Optimisation barriers that keep a driver from changing what integer arithmetic gives.
//
// NVIDIA 580 makes a negation or an inversion a flag on the next instruction's operand, and loses some of those
// flags: in the end of a loop that it unrolls, and in the `min` or `max` of three. So it must find neither, not even in
// `1 - x - 1`, in `x * -2 + x`, or in `x ^ i` once it knows the counter. Its GL makes a negation of `c ? 1 : 0` too.
//
//   %1 = neg %0                               %1 = sub %zero, %0
//   %2 = sub 1, %0                   =>       %2 = sub (bit_xor %zero, 1), %0
//   %3 = mul %0, -2                           %3 = mul %0, (bit_xor %zero, -2)
//   %4 = for @0 %1, %2 step 1 {               %4 = for @0 (bit_xor %1, %zero), (bit_xor %2, %zero) step 1 {
#pragma once

#include "ir/kernel.hpp"

namespace polykern::gpu {

/// If the zero is needed, it is an i32 scalar after the kernel's own, which must be given 0.
ir::Kernel add_integer_barriers(const ir::Kernel& kernel);

}  // namespace polykern::gpu
