// Between a float and an integer, by value and by bits, on a target that has only float arithmetic. Bits are exact for
// normal numbers, both zeros and the infinities. A NaN stays a NaN, and a subnormal number becomes a zero.
#pragma once

#include "backends/gles2/texels/emulate/integer.hpp"

namespace polykern::gles2::texels {

struct Normalized {
  ir::Term significand;  ///< From 1 up to 2.
  FloatInt exponent;
};

/// For a positive normal number.
Normalized normalized(const ShaderBuilder& shader, ir::Term size);

Halves bits_of_float(const ShaderBuilder& shader, ir::Term x);
ir::Term float_of_bits(const Halves& bits);

/// `trunc`, which ESSL 1.00 lacks.
ir::Term truncated(ir::Term x);

/// `convert` and `wrap`.
ir::Term nearest_float(const Integer& x);
Integer saturated(const ShaderBuilder& shader, ir::Type type, ir::Term x);
Integer wrapped(const ShaderBuilder& shader, ir::Term x);

}  // namespace polykern::gles2::texels
