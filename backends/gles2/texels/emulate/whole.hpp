// Whole numbers held in floats. Each knows its bounds, so an operation leaves out the steps that they make needless.
#pragma once

#include <algorithm>

#include "backends/gles2/texels/emulate/machine.hpp"

namespace polykern::gles2::texels {

/// Arithmetic is exact for as long as a float can hold each result, which the caller sees to. A zero may be -0.
struct Whole {
  Machine machine{};
  ir::Term term{};
  double low = 0;
  double high = 0;
  /// A power of two that divides it.
  double unit = 1;
  /// The largest value that could arise if a driver regrouped the sums and products that make it.
  double reach = 0;

  static Whole constant(const Machine& machine, double value);
  /// For a term that a driver cannot regroup.
  static Whole between(const Machine& machine, ir::Term term, double low, double high);

  [[nodiscard]] double magnitude() const { return std::max(-low, high); }
  [[nodiscard]] bool is_constant() const { return low == high; }
  [[nodiscard]] Whole like(double value) const { return constant(machine, value); }
  /// With what the caller knows besides. Where that does not hold, the result must go unused.
  [[nodiscard]] Whole within(double least, double most) const;
  /// `second` is for the second term of a sum.
  [[nodiscard]] Whole fenced(bool second = false) const;
  /// Fenced if its terms may cancel.
  [[nodiscard]] Whole sealed() const { return reach <= magnitude() ? *this : fenced(); }
};

Whole operator+(const Whole& a, const Whole& b);
Whole operator-(const Whole& a, const Whole& b);
Whole operator*(const Whole& a, const Whole& b);
inline Whole operator+(const Whole& a, double b) { return a + a.like(b); }
inline Whole operator-(const Whole& a, double b) { return a - a.like(b); }
inline Whole operator-(double a, const Whole& b) { return b.like(a) - b; }
inline Whole operator*(const Whole& a, double b) { return a * a.like(b); }

/// Rounded down, and what that leaves, for a divisor that is a power of two. Exact for a number of any size.
Whole quotient(const Whole& x, double divisor);
Whole modulo(const Whole& x, double divisor);

ir::Term is_less(const Whole& a, const Whole& b);
ir::Term is_same(const Whole& a, const Whole& b);
Whole pick(ir::Term condition, const Whole& if_true, const Whole& if_false);
Whole least_of(const Whole& a, const Whole& b);
Whole greatest_of(const Whole& a, const Whole& b);

/// The bits that are set in both. Each is below 2^24, and a constant is not negative. Only beside a constant may the
/// other be negative.
Whole common_bits(const Whole& a, const Whole& b);

/// For an exponent from -126 to 127.
ir::Term power_of_two(const Whole& exponent);

}  // namespace polykern::gles2::texels
