// 64 bits as two u32, and exact arithmetic on them. Each function means what the IR's operation means.
#pragma once

#include <cstdint>

#include "ir/term.hpp"

namespace polykern::ir {

/// Where the sign matters, a function is told whether they are an i64 or a u64.
struct Words {
  Term low;
  Term high;

  /// An i32 or a u32, extended as its type asks.
  static Words of(Term integer);
  static Words constant(Builder& builder, std::uint64_t bits);
  [[nodiscard]] Words like(std::uint64_t bits) const { return constant(*low.builder, bits); }
};

Words operator+(const Words& a, const Words& b);
Words operator-(const Words& a, const Words& b);
Words operator*(const Words& a, const Words& b);
/// `bit_and`, `bit_or` or `bit_xor`.
Words combine_bits(Op op, const Words& a, const Words& b);
/// The count is a u32.
Words shift_left(const Words& x, Term count);
Words shift_right(Type type, const Words& x, Term count);
Words leading_zeros(const Words& x);

Term is_same(const Words& a, const Words& b);
Term is_less(Type type, const Words& a, const Words& b);
Term is_negative(Type type, const Words& x);
Words pick(Term condition, const Words& if_true, const Words& if_false);
Words negated_if(Term condition, const Words& x);

/// The nearest f32 to a number without a sign that is at most `most`.
Term nearest_float(const Words& x, double most);
/// An f32, cut toward zero and saturated.
Words saturated(Type type, Term x);

struct WordDivision {
  Words quotient;
  Words remainder;
};

/// What is known of the operands of a division. The less room they leave, the fewer steps it takes.
struct DivisionBounds {
  double most_dividend = 0x1p64;
  double least_divisor = 1;  ///< Other than 0.
  double most_divisor = 0x1p64;
};

/// Of two numbers without a sign.
WordDivision divide(const Words& dividend, const Words& divisor, const DivisionBounds& bounds);

}  // namespace polykern::ir
