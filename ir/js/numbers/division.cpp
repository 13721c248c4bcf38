// Quotients and remainders of JavaScript numbers, exact wherever the operands are whole.
#include <cmath>

#include "ir/js/numbers/forms.hpp"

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

}  // namespace

Forms FormBuilder::divide_narrow(Op op, const Number& a, const Number& b) {
  const Type type = a.range.magnitude() <= INT32_MAX && b.range.magnitude() <= INT32_MAX ? Type::i32 : Type::u32;
  const auto split = [&](const Number& number, Value negative) {
    return Signed{negative, builder_.convert(type, negated_if(builder_, negative, number.forms.low))};
  };
  const Value real_a = real(a);
  const Value real_b = real(b);
  const Signed divisor = split(b, b.floating() ? builder_.apply(Op::lt, {real_b, builder_.f32(0)}) : is_negative(b));
  const Signed result = divide_signed(builder_, op, split(a, is_negative(a)), divisor);

  // Where an operand is 0, -0, infinite, NaN or a fraction, the floats have the answer.
  Value ordinary = both(builder_, is_finite(a), is_finite(b));
  if (b.range.zero) ordinary = both(builder_, ordinary, is_nonzero(builder_, divisor.magnitude));
  if (a.range.negative_zero) ordinary = both(builder_, ordinary, is_nonzero(builder_, a.forms.low));
  Forms other;
  if (b.floating()) {
    const Value size = builder_.apply(Op::abs, {real_b});
    ordinary = both(builder_, ordinary, builder_.apply(Op::eq, {builder_.apply(Op::trunc, {size}), size}));
    ordinary = both(builder_, ordinary, builder_.apply(Op::lt, {size, builder_.f32(0x1p32F)}));
    other = from_float(in_floats(builder_, op, real_a, real_b));
  } else if (op == Op::rem) {
    const Value defined =
        both(builder_, is_finite(a), builder_.apply(Op::lt, {builder_.f32(0), builder_.apply(Op::abs, {real_b})}));
    other = {.low = a.forms.low, .rough = builder_.select(defined, real_a, builder_.constant(Type::f32, std::nan("")))};
  } else {
    other = {.low = builder_.i32(0), .rough = builder_.apply(Op::div, {real_a, real_b})};
  }
  const Value low = negated_if(builder_, result.negative, builder_.convert(Type::i32, result.magnitude));
  const Value rough = negated_if(builder_, result.negative, builder_.convert(Type::f32, result.magnitude));
  return {.low = b.range.non_finite ? builder_.select(ordinary, low, other.low) : low,
          .rough = builder_.select(ordinary, rough, other.rough)};
}

Forms FormBuilder::divide_wide(Op op, const Number& a, const Number& b) {
  if (a.wide_type == Type::f64 || b.wide_type == Type::f64) {
    return from_exact(in_floats(builder_, op, wide(a, Type::f64), wide(b, Type::f64)));
  }
  const Type type = a.is_long() || b.is_long() ? Type::u64 : Type::i64;
  const auto split = [&](const Number& number) {
    const Value value = wide(number, number.wide_type);
    const Value negative = number.range.low >= 0 ? builder_.boolean(false)
                                                 : builder_.apply(Op::lt, {value, builder_.constant(value.type, 0)});
    return Signed{negative, builder_.convert(type, negated_if(builder_, negative, value))};
  };
  const Signed dividend = split(a);
  const Signed divisor = split(b);
  const Signed result = divide_signed(builder_, op, dividend, divisor);
  // Where an operand is 0 or -0, the floats have the answer.
  Value ordinary = b.range.zero ? is_nonzero(builder_, divisor.magnitude) : builder_.boolean(true);
  if (a.range.negative_zero) ordinary = both(builder_, ordinary, is_nonzero(builder_, dividend.magnitude));
  const Value special = in_floats(builder_, op, real(a), real(b));
  const auto as = [&](Type real) {
    return builder_.select(ordinary, negated_if(builder_, result.negative, builder_.convert(real, result.magnitude)),
                           builder_.convert(real, special));
  };
  Forms forms = from_exact(negated_if(builder_, result.negative, builder_.convert(Type::i64, result.magnitude)));
  forms.rough = as(Type::f32);
  if (b.range.zero || type == Type::u64) forms.wide = as(Type::f64);
  return forms;
}

Forms FormBuilder::divide_whole(Op op, const Number& a, const Number& b, DivisionForm form) {
  switch (form) {
    case DivisionForm::floating: return from_float(in_floats(builder_, op, real(a), real(b)));
    case DivisionForm::masked: {
      const Value mask = builder_.constant(Type::u32, b.range.low - 1);
      return from_exact(builder_.apply(Op::bit_and, {builder_.convert(Type::u32, a.forms.low), mask}));
    }
    case DivisionForm::narrow: return divide_narrow(op, a, b);
    default: return divide_wide(op, a, b);
  }
}

Value FormBuilder::divide(const Number& a, const Number& b) {
  const Value quotient = builder_.apply(Op::div, {real(a), real(b)});
  if (!a.large || !a.narrow() || !b.narrow() || b.range.is_power_of_two()) return quotient;
  // The dividend may not fit float32, though a whole quotient does.
  const Value divides = builder_.apply(Op::eq, {divide_narrow(Op::rem, a, b).rough, builder_.f32(0)});
  return builder_.select(divides, divide_narrow(Op::trunc, a, b).rough, quotient);
}

}  // namespace polykern::ir::js
