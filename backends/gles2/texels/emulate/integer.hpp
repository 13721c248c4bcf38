// An i32 or u32 on a target that has only floats: one float where its bounds allow that, and else two of 16 bits each.
// Every function means what the IR's operation means.
#pragma once

#include <optional>

#include "backends/gles2/texels/emulate/float_int.hpp"

namespace polykern::gles2::texels {

inline constexpr double kByte = 256;
inline constexpr double kHalf = 0x1p16;

/// Of the bits, each from 0 to 65,535.
struct Halves {
  FloatInt high;
  FloatInt low;
};

/// The high half as the type counts it: from -32,768 for an i32.
FloatInt signed_high(ir::Type type, const FloatInt& high);

struct Integer {
  ir::Type type = ir::Type::i32;
  /// The nearest float, with the integer's bounds. It is exact if the integer is small.
  FloatInt value{};
  /// Absent if `value` is exact.
  std::optional<Halves> split{};

  /// Wraps a number of any size.
  static Integer of(ir::Type type, const FloatInt& exact);
  static Integer of(ir::Type type, const Halves& halves);
  static Integer constant(const ShaderBuilder& shader, ir::Constant constant);

  [[nodiscard]] bool is_small() const { return value.magnitude() <= kExactLimit; }
  [[nodiscard]] Halves halves() const;
  [[nodiscard]] Integer like(std::int64_t number) const {
    return constant(value.shader, ir::Constant::of_integer(type, number));
  }
  /// As `FloatInt::within`.
  [[nodiscard]] Integer within(double least, double most) const;
  /// The same bits as the other type.
  [[nodiscard]] Integer as(ir::Type other) const;
};

Integer operator+(const Integer& a, const Integer& b);
Integer operator-(const Integer& a, const Integer& b);
Integer operator*(const Integer& a, const Integer& b);
Integer negated_if(ir::Term condition, const Integer& x);

ir::Term is_negative(const Integer& x);
ir::Term is_less(const Integer& a, const Integer& b);
ir::Term is_same(const Integer& a, const Integer& b);
Integer pick(ir::Term condition, const Integer& if_true, const Integer& if_false);

/// `bit_and`, `bit_or` or `bit_xor`.
Integer combine_bits(ir::Op op, const Integer& a, const Integer& b);
Integer inverted(const Integer& x);
Integer shift_left(const Integer& x, const Integer& count);
Integer shift_right(const Integer& x, const Integer& count);
Integer leading_zeros(const Integer& x);

struct DivisionResult {
  Integer quotient;
  Integer remainder;
};
DivisionResult divide(const Integer& dividend, const Integer& divisor);

}  // namespace polykern::gles2::texels
