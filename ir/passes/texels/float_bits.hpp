// Between a float and an integer, by value and by bits, on a target that has only float arithmetic. Bits are exact for
// normal numbers, both zeros and the infinities. A NaN stays a NaN, and a subnormal number becomes a zero.
#pragma once

#include "ir/passes/texels/integer.hpp"

namespace polykern::ir::texels {

struct Normalised {
  Term significand;  ///< From 1 up to 2.
  Whole exponent;
};

/// For a positive normal number.
Normalised normalised(const Machine& machine, Term size);

Halves bits_of_float(const Machine& machine, Term x);
Term float_of_bits(const Halves& bits);

/// `trunc`, which ESSL 1.00 lacks.
Term truncated(Term x);

/// `convert` and `wrap`.
Term nearest_float(const Integer& x);
Integer saturated(const Machine& machine, Type type, Term x);
Integer wrapped(const Machine& machine, Term x);

}  // namespace polykern::ir::texels
