// Whole numbers held in floats. Each knows its bounds, so an operation leaves out the steps that they make needless.
#pragma once

#include <algorithm>

#include "backends/gles2/texels/emulate/shader_builder.hpp"

namespace polykern::gles2::texels {

/// Arithmetic is exact for as long as a float can hold each result, which the caller sees to. A zero may be -0.
struct FloatInt {
  ShaderBuilder shader{};
  ir::Term term{};
  double low = 0;
  double high = 0;
  /// A power of two that divides it.
  double unit = 1;
  /// The largest value that could arise if a driver regrouped the sums and products that make it.
  double reach = 0;

  static FloatInt constant(const ShaderBuilder& shader, double value);
  /// For a term that a driver cannot regroup.
  static FloatInt between(const ShaderBuilder& shader, ir::Term term, double low, double high);

  [[nodiscard]] double magnitude() const { return std::max(-low, high); }
  [[nodiscard]] bool is_constant() const { return low == high; }
  [[nodiscard]] FloatInt like(double value) const { return constant(shader, value); }
  /// With what the caller knows besides. Where that does not hold, the result must go unused.
  [[nodiscard]] FloatInt within(double least, double most) const;
  /// With an optimisation barrier. `second` is for the second term of a sum.
  [[nodiscard]] FloatInt opaque(bool second = false) const;
  /// With an optimisation barrier only if its terms may cancel.
  [[nodiscard]] FloatInt opaque_if_needed() const { return reach <= magnitude() ? *this : opaque(); }
};

/// `add` or `sub`.
FloatInt sum(ir::Op op, FloatInt a, FloatInt b);
inline FloatInt operator+(const FloatInt& a, const FloatInt& b) { return sum(ir::Op::add, a, b); }
inline FloatInt operator-(const FloatInt& a, const FloatInt& b) { return sum(ir::Op::sub, a, b); }
FloatInt operator*(const FloatInt& a, const FloatInt& b);
inline FloatInt operator+(const FloatInt& a, double b) { return a + a.like(b); }
inline FloatInt operator-(const FloatInt& a, double b) { return a - a.like(b); }
inline FloatInt operator-(double a, const FloatInt& b) { return b.like(a) - b; }
inline FloatInt operator*(const FloatInt& a, double b) { return a * a.like(b); }

/// Rounded down, and what that leaves, for a divisor that is a power of two. Exact for a number of any size.
FloatInt quotient(const FloatInt& x, double divisor);
FloatInt modulo(const FloatInt& x, double divisor);

ir::Term is_less(const FloatInt& a, const FloatInt& b);
ir::Term is_same(const FloatInt& a, const FloatInt& b);
FloatInt pick(ir::Term condition, const FloatInt& if_true, const FloatInt& if_false);
FloatInt least_of(const FloatInt& a, const FloatInt& b);
FloatInt greatest_of(const FloatInt& a, const FloatInt& b);

/// The bits that are set in both. Each is below 2^24, and a constant is not negative. Only beside a constant may the
/// other be negative.
FloatInt common_bits(const FloatInt& a, const FloatInt& b);

/// The least power of two above a number that is not negative.
double power_above(double value);

/// For an exponent from -126 to 127.
ir::Term power_of_two(const FloatInt& exponent);

}  // namespace polykern::gles2::texels
