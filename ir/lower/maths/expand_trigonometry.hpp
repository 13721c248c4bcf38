// Writes out the trigonometric functions and their inverses, as a reduction of the argument and a Taylor series.
// Vulkan promises `sin` only to 2^-11, and only between -pi and pi, and has none for f64.
//
//                            %2 = %0 - nearest (%0 * 2/pi) * pi/2
//   %1 = sin %0      =>      %1 = by quadrant, plus or minus (%2 - %2^3/6 ...) or (1 - %2^2/2 ...)
#pragma once

#include "ir/term.hpp"

namespace polykern::ir {

/// `modest` is for a caller that has its own way with angles beyond `largest_modest_angle`.
enum class Angles : std::uint8_t { any, modest };

inline bool is_periodic(Op op) { return op == Op::sin || op == Op::cos || op == Op::tan; }

/// Only the operations of one `type` are expanded.
Kernel expand_trigonometry(const Kernel& kernel, Fma fma, Type type = Type::f32, Angles angles = Angles::any);

}  // namespace polykern::ir
