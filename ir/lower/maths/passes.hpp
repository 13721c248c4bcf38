// The passes that write floating-point operations in terms of simpler ones.
// Each is explained at the top of its own file. One that takes a `type` expands only the operations of that type.
#pragma once

#include "ir/kernel.hpp"
#include "ir/term.hpp"

namespace polykern::ir {

Kernel fuse_operations(const Kernel& kernel, Fma fma);

Kernel expand_powers(const Kernel& kernel, Fma fma, Type type = Type::f32);
Kernel expand_exp_log(const Kernel& kernel, Fma fma);
Kernel expand_hyperbolics(const Kernel& kernel, Fma fma, Type type = Type::f32);

/// `modest` is for a caller that has its own way with angles beyond `largest_modest_angle`.
enum class Angles : std::uint8_t { any, modest };

inline bool is_periodic(Op op) { return op == Op::sin || op == Op::cos || op == Op::tan; }

Kernel expand_trigonometry(const Kernel& kernel, Fma fma, Type type = Type::f32, Angles angles = Angles::any);

/// An f64 remainder comes to need i64.
Kernel expand_remainder(const Kernel& kernel, Fma fma);

/// A `min` or `max` that `ignores_nan()` stays.
/// With `ordered_zeros`, the target's own f32 `min` and `max` put -0 below 0, and are used for all but NaN.
Kernel expand_float_choices(const Kernel& kernel, bool ordered_zeros = false);

/// Whether the target rounds f32 quotients correctly, so that they need no refining.
enum class Division : std::uint8_t { approximate, exact };

Kernel refine_division(const Kernel& kernel, Fma fma, Division division = Division::approximate);

Kernel expand_fma(const Kernel& kernel);

}  // namespace polykern::ir
