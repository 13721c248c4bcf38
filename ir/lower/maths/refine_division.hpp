// Makes float `div` and `sqrt` exact wherever the type holds the result, from a `div` and an `rsqrt` that may be off by
// a few units in the last place: one step of Newton's method, on operands scaled away from the ends of the range.
//
//                                %3 = div 1.0, %1
//   %2 = div %0, %1      =>      %4 = mul %0, %3
//                                %2 = fma (fma (neg %4), %1, %0), %3, %4
#pragma once

#include "ir/term.hpp"

namespace polykern::ir {

/// Whether the target rounds f32 quotients correctly, so that they need no refining.
enum class Division : std::uint8_t { approximate, exact };

Kernel refine_division(const Kernel& kernel, Fma fma, Division division = Division::approximate);

}  // namespace polykern::ir
