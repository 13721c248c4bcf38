// The passes that leave a GPU driver nothing to get wrong.
#pragma once

#include "ir/lower/maths/passes.hpp"

namespace polykern::gpu {

struct Arithmetic {
  ir::Fma fma = ir::Fma::absent;
  ir::Division division = ir::Division::approximate;
  bool ordered_zeros = false;  ///< The target's f32 `min` and `max` put -0 below 0.
  bool accurate_exp_log = true;
};

/// Gives a structured kernel with the same meaning. Of the f32 functions it uses only `div`, `rsqrt`,
/// `exp` and `log`, which may be off by a few units in the last place, and may give anything outside their domains. In
/// f64 it uses only `div` and `rsqrt`, and with `Fma::fused` asks no more of them than a float32's precision, which is
/// all that Vulkan promises. The target must round every operation as written, and keep NaN, the infinities and the
/// sign of zero.
ir::Kernel legalize_arithmetic(ir::Kernel kernel, Arithmetic arithmetic);
/// Makes the accesses flat. A kernel is scheduled between the two.
ir::Kernel legalize_accesses(const ir::Kernel& kernel);

}  // namespace polykern::gpu
