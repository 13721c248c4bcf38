// A JavaScript number in machine types, and the operations on it.
//
// A whole number that may be large is followed in several forms at once: its low 32 bits, which are exact; a float32,
// which is close; and, where `NumberKinds` asks for it, all of it in 64 bits. Bit operations and indices take the
// first, fractions the second, and the rest the third. A form that nothing uses is dead code.
#pragma once

#include "ir/builder.hpp"
#include "ir/js/numbers/kinds.hpp"

namespace polykern::ir::js {

struct Forms {
  Value low{};    ///< i32. Of a whole number, its low bits if it is finite; of a fraction, its ToInt32.
  Value rough{};  ///< f32.
  /// `rough` is the nearest float32, with no error left over from earlier steps.
  bool nearest = true;
  Value wide{};             ///< i64, u64 or f64, if it is held so.
  bool guarded = false;     ///< `low` is already 0 where the number is not finite.
  bool only_float = false;  ///< `low` comes from `rough`, and knows no more than it.

  /// With low bits that were followed apart from the wide form. They cost less, keep an index affine, and are still
  /// exact past 2^53.
  [[nodiscard]] Forms with_low(Value bits) const { return {.low = bits, .rough = rough, .wide = wide}; }
};

/// A number where it is used.
struct Number : NumberKind {
  Forms forms{};
};

class FormBuilder {
 public:
  explicit FormBuilder(Builder& builder) : builder_(builder) {}

  Forms from_float(Value real);
  /// From an integer or an f64.
  Forms from_exact(Value value);
  /// The same for a wide number of this kind. An i64 has no -0, so `rough` takes that from `real`, a float32 beside it.
  Forms from_wide(Value value, const NumberKind& kind, Value real);

  /// As close a float32 as can be had.
  Value real(const Number& number);
  /// A float32 that costs nothing more, for further whole arithmetic.
  Value rough(const Number& number);
  Value to_int32(const Number& number);
  /// An i32 that is out of range if the number is no index. `size` bounds the length that it indexes.
  Value index(const Number& number, std::int64_t size);
  Value wide(const Number& number, Type type);
  /// The number as a value of any type. An integer type is given only whole numbers.
  Value converted(const Number& number, Type type);
  /// The low bits as the i32 or u32 that holds a narrow number.
  Value narrow(const Number& number) { return builder_.convert(number.narrow_type(), number.forms.low); }
  Value is_finite(const Number& number);
  /// Of a narrow number.
  Value is_negative(const Number& number);

  Value compare(Op op, const Number& a, const Number& b);
  /// `add`, `sub`, `mul`, `neg`, `abs`, `min` or `max` of whole numbers. An operation of one operand ignores `b`.
  Forms whole_arithmetic(Op op, const Number& a, const Number& b, const NumberKind& result);
  /// Any operation on one or two numbers, in 64 bits.
  Forms wide_arithmetic(Op op, const Number& a, const Number& b, const NumberKind& result);
  Forms whole_power(const Number& base, const Number& exponent, const NumberKind& result);
  Forms select(Value condition, const Number& a, const Number& b, const NumberKind& result, bool is_wide);
  /// `a % b` for `Op::rem`; for a rounding, that of `a / b`.
  Forms divide_whole(Op op, const Number& a, const Number& b, DivisionForm form);
  /// `a / b` as a float32.
  Value divide(const Number& a, const Number& b);

 private:
  Forms divide_narrow(Op op, const Number& a, const Number& b);
  Forms divide_wide(Op op, const Number& a, const Number& b);
  Value compare_narrow(Op op, const Number& a, const Number& b);
  Value compare_with_fraction(Op op, const Number& a, const Number& b);
  Value drift(const Number& number);
  Value long_sum(Op op, const Number& a, const Number& b);
  Value low_extremum(Op op, const Number& a, const Number& b);
  [[nodiscard]] bool is_small_constant(const Number& number) const;

  Builder& builder_;
};

}  // namespace polykern::ir::js
