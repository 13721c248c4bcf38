// Pieces of floating-point arithmetic that several expansions use. Each serves f32 and f64.
#pragma once

#include <initializer_list>
#include <limits>

#include "ir/term.hpp"

namespace polykern::ir {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

/// The bits of a float's significand, the hidden one included.
int precision_of(Type type);

/// `single` for an f32 term, and `wide` for an f64 one.
template <typename Number>
Number by_width(Term x, Number single, Number wide) {
  return x.type() == Type::f32 ? single : wide;
}

/// A float's representation, as a signed integer.
Term bits_of(Term x);
Term from_bits(Term bits);
/// True for -0 too.
Term has_sign_bit(Term x);
/// `magnitude`, negated if `source` has its sign bit set.
Term signed_like(Term magnitude, Term source);
/// For an integer within the exponents of normal numbers: an i32 gives an f32, and an i64 an f64.
Term power_of_two(Term exponent);
/// Neither zero, subnormal, negative, infinite nor NaN.
Term is_positive_normal(Term x);

/// `a * b + c`, fused where the target can.
Term multiply_add(Term a, Term b, Term c);
/// Coefficients come lowest first.
Term polynomial(Term x, std::initializer_list<double> coefficients);
/// The first terms of the power series whose coefficient of x^k is `coefficient(k)`.
Term series(Term x, int terms, double (*coefficient)(int k));
/// The natural logarithm of any f32.
Term log_by_series(Term x);
/// 1 / n!
double inverse_factorial(int n);
/// (-1)^k
inline double alternating(int k) { return k % 2 == 0 ? 1 : -1; }
/// `a - b * c` for a product that is close to `a`, without the error of rounding the product.
Term residual(Term a, Term b, Term c);

struct Rounded {
  Term whole;
  Term integer;
};
/// The whole number nearest to a float below 2^22 in magnitude, as a float and as an integer of the same width.
Rounded nearest_whole(Term x);

/// `rule`, for the instructions that give this type.
Rule only(Type type, Rule rule);

}  // namespace polykern::ir
