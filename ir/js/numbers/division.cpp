#include "ir/js/numbers/division.hpp"

#include <cmath>

namespace polykern::ir::js {
namespace {

Value in_floats(Builder& builder, Op op, Value a, Value b) {
  return op == Op::rem ? builder.apply(op, {a, b}) : builder.apply(op, {builder.apply(Op::div, {a, b})});
}

Value both(Builder& builder, Value a, Value b) { return builder.apply(Op::bit_and, {a, b}); }

Value is_nonzero(Builder& builder, Value value) {
  return builder.apply(Op::ne, {value, builder.constant(value.type, 0)});
}

Value negated_if(Builder& builder, Value condition, Value value) {
  return builder.select(condition, builder.apply(Op::neg, {value}), value);
}

/// An integer as a sign and a magnitude, in which i32 and u32 can be divided by one another.
struct Signed {
  Value negative;
  Value magnitude;
};

Signed divide_signed(Builder& builder, Op op, Signed a, Signed b) {
  const Value remainder = builder.apply(Op::rem, {a.magnitude, b.magnitude});
  if (op == Op::rem) return {a.negative, remainder};
  const Value negative = builder.apply(Op::bit_xor, {a.negative, b.negative});
  const Value quotient = builder.apply(Op::div, {a.magnitude, b.magnitude});
  if (op == Op::trunc) return {negative, quotient};
  Value outward = op == Op::floor ? negative : builder.apply(Op::bit_not, {negative});
  if (op == Op::round) {
    // A half goes up.
    const Value missing = builder.apply(Op::sub, {b.magnitude, remainder});
    outward = builder.select(negative, builder.apply(Op::lt, {missing, remainder}),
                             builder.apply(Op::le, {missing, remainder}));
  }
  const Value further = builder.apply(Op::add, {quotient, builder.constant(quotient.type, 1)});
  return {negative, builder.select(both(builder, outward, is_nonzero(builder, remainder)), further, quotient)};
}

Forms divide_narrow(FormBuilder& numbers, Op op, const Number& a, const Number& b) {
  Builder& builder = numbers.builder();
  const Type type = a.range.magnitude() <= INT32_MAX && b.range.magnitude() <= INT32_MAX ? Type::i32 : Type::u32;
  const auto split = [&](const Number& number, Value negative) {
    return Signed{negative, builder.convert(type, negated_if(builder, negative, number.forms.low))};
  };
  const Value real_a = numbers.real(a);
  const Value real_b = numbers.real(b);
  const Signed divisor =
      split(b, b.floating() ? builder.apply(Op::lt, {real_b, builder.f32(0)}) : numbers.is_negative(b));
  const Signed result = divide_signed(builder, op, split(a, numbers.is_negative(a)), divisor);

  // Where an operand is 0, -0, infinite, NaN or a fraction, the floats have the answer.
  Value ordinary = both(builder, numbers.is_finite(a), numbers.is_finite(b));
  if (b.range.zero) ordinary = both(builder, ordinary, is_nonzero(builder, divisor.magnitude));
  if (a.range.negative_zero) ordinary = both(builder, ordinary, is_nonzero(builder, a.forms.low));
  Forms other;
  if (b.floating()) {
    const Value size = builder.apply(Op::abs, {real_b});
    ordinary = both(builder, ordinary, builder.apply(Op::eq, {builder.apply(Op::trunc, {size}), size}));
    ordinary = both(builder, ordinary, builder.apply(Op::lt, {size, builder.f32(0x1p32F)}));
    other = numbers.from_float(in_floats(builder, op, real_a, real_b));
  } else if (op == Op::rem) {
    const Value defined =
        both(builder, numbers.is_finite(a), builder.apply(Op::lt, {builder.f32(0), builder.apply(Op::abs, {real_b})}));
    other = {.low = a.forms.low, .rough = builder.select(defined, real_a, builder.constant(Type::f32, std::nan("")))};
  } else {
    other = {.low = builder.i32(0), .rough = builder.apply(Op::div, {real_a, real_b})};
  }
  const Value low = negated_if(builder, result.negative, builder.convert(Type::i32, result.magnitude));
  const Value rough = negated_if(builder, result.negative, builder.convert(Type::f32, result.magnitude));
  return {.low = b.range.non_finite ? builder.select(ordinary, low, other.low) : low,
          .rough = builder.select(ordinary, rough, other.rough)};
}

Forms divide_wide(FormBuilder& numbers, Op op, const Number& a, const Number& b) {
  Builder& builder = numbers.builder();
  if (a.wide_type == Type::f64 || b.wide_type == Type::f64) {
    return numbers.from_exact(in_floats(builder, op, numbers.wide(a, Type::f64), numbers.wide(b, Type::f64)));
  }
  const Type type = a.is_long() || b.is_long() ? Type::u64 : Type::i64;
  const auto split = [&](const Number& number) {
    const Value value = numbers.wide(number, number.wide_type);
    const Value negative = number.range.low >= 0 ? builder.boolean(false)
                                                 : builder.apply(Op::lt, {value, builder.constant(value.type, 0)});
    return Signed{negative, builder.convert(type, negated_if(builder, negative, value))};
  };
  const Signed dividend = split(a);
  const Signed divisor = split(b);
  const Signed result = divide_signed(builder, op, dividend, divisor);
  // Where an operand is 0 or -0, the floats have the answer.
  Value ordinary = b.range.zero ? is_nonzero(builder, divisor.magnitude) : builder.boolean(true);
  if (a.range.negative_zero) ordinary = both(builder, ordinary, is_nonzero(builder, dividend.magnitude));
  const Value special = in_floats(builder, op, numbers.real(a), numbers.real(b));
  const auto as = [&](Type real) {
    return builder.select(ordinary, negated_if(builder, result.negative, builder.convert(real, result.magnitude)),
                          builder.convert(real, special));
  };
  Forms forms = numbers.from_exact(negated_if(builder, result.negative, builder.convert(Type::i64, result.magnitude)));
  forms.rough = as(Type::f32);
  if (b.range.zero || type == Type::u64) forms.wide = as(Type::f64);
  return forms;
}

}  // namespace

Forms divide_whole(FormBuilder& numbers, Op op, const Number& a, const Number& b, DivisionForm form) {
  Builder& builder = numbers.builder();
  switch (form) {
    case DivisionForm::floating: return numbers.from_float(in_floats(builder, op, numbers.real(a), numbers.real(b)));
    case DivisionForm::masked: {
      const Value mask = builder.constant(Type::u32, b.range.low - 1);
      return numbers.from_exact(builder.apply(Op::bit_and, {builder.convert(Type::u32, a.forms.low), mask}));
    }
    case DivisionForm::narrow: return divide_narrow(numbers, op, a, b);
    default: return divide_wide(numbers, op, a, b);
  }
}

Value divide(FormBuilder& numbers, const Number& a, const Number& b) {
  Builder& builder = numbers.builder();
  const Value quotient = builder.apply(Op::div, {numbers.real(a), numbers.real(b)});
  if (!a.large || !a.narrow() || !b.narrow() || b.range.is_power_of_two()) return quotient;
  // The dividend may not fit float32, though a whole quotient does.
  const Value divides = builder.apply(Op::eq, {divide_narrow(numbers, Op::rem, a, b).rough, builder.f32(0)});
  return builder.select(divides, divide_narrow(numbers, Op::trunc, a, b).rough, quotient);
}

}  // namespace polykern::ir::js
