#include "ir/js/numbers/forms.hpp"

#include <algorithm>
#include <cmath>

namespace polykern::ir::js {
namespace {

/// Its low bits are all that there is to it.
bool is_plain(const Kind& kind) { return kind.narrow() && kind.regular() && !kind.loose; }

bool is_nearest(const Number& number) { return number.forms.nearest || number.loose || is_plain(number); }

}  // namespace

Type common_wide_type(std::initializer_list<Kind> kinds) {
  return std::ranges::all_of(kinds, [](const Kind& kind) { return kind.wide_type() == Type::i64; }) ? Type::i64
                                                                                                    : Type::f64;
}

Forms FormBuilder::from_float(Value real) {
  return {.low = builder_.cast(Op::wrap, Type::i32, real), .rough = real, .guarded = true, .only_float = true};
}

Forms FormBuilder::from_exact(Value value) {
  const bool is_wide = value.type == Type::i64 || value.type == Type::f64;
  return {.low = builder_.cast(value.type == Type::f64 ? Op::wrap : Op::convert, Type::i32, value),
          .rough = builder_.convert(Type::f32, value),
          .wide = is_wide ? value : Value{},
          .guarded = true};
}

Forms FormBuilder::from_wide(Value value, const Kind& kind, Value real) {
  Forms forms = from_exact(value);
  if (value.type == Type::f64 || !kind.range.negative_zero) return forms;
  const auto is_zero = [&](Value number) { return builder_.apply(Op::eq, {number, builder_.f32(0)}); };
  forms.rough = builder_.select(builder_.apply(Op::bit_and, {is_zero(forms.rough), is_zero(real)}), real, forms.rough);
  return forms;
}

Value FormBuilder::rough(const Number& number) {
  return is_plain(number) ? builder_.convert(Type::f32, narrow(number)) : number.forms.rough;
}

Value FormBuilder::real(const Number& number) {
  if (is_nearest(number)) return rough(number);
  // The low bits say how far the float has drifted. Subtracting keeps a -0.
  const Value drift =
      builder_.apply(Op::sub, {builder_.cast(Op::wrap, Type::i32, number.forms.rough), number.forms.low});
  return builder_.apply(Op::sub, {number.forms.rough, builder_.convert(Type::f32, drift)});
}

Value FormBuilder::is_finite(const Number& number) {
  if (!number.range.non_finite) return builder_.boolean(true);
  return builder_.apply(Op::lt,
                        {builder_.apply(Op::abs, {number.forms.rough}), builder_.constant(Type::f32, kUnbounded)});
}

Value FormBuilder::is_negative(const Number& number) {
  return number.range.low >= 0 ? builder_.boolean(false) : builder_.apply(Op::lt, {number.forms.low, builder_.i32(0)});
}

Value FormBuilder::to_int32(const Number& number) {
  if (number.range.fraction || number.forms.guarded) return number.forms.low;
  return builder_.select(is_finite(number), number.forms.low, builder_.i32(0));
}

Value FormBuilder::index(const Number& number, std::int64_t size) {
  if (number.forms.only_float || (number.loose && size <= (1 << 24))) {
    const Value place = number.forms.rough;
    return builder_.select(builder_.apply(Op::lt, {builder_.f32(-1), place}), builder_.convert(Type::i32, place),
                           builder_.i32(-1));
  }
  // A constant is known to be out of range, so it need not wrap into it.
  if (number.range.low > static_cast<double>(kMaxAxis) || number.range.high < 0) return builder_.i32(-1);
  return builder_.select(is_finite(number), number.forms.low, builder_.i32(-1));
}

Value FormBuilder::wide(const Number& number, Type type) {
  if (number.forms.wide.type == type) return number.forms.wide;
  Value exact = builder_.convert(type, number.forms.wide ? number.forms.wide : number.forms.rough);
  if (!number.forms.wide && number.narrow())
    exact = builder_.select(is_finite(number), builder_.convert(type, narrow(number)), exact);
  if (type != Type::f64 || !number.range.negative_zero) return exact;
  const Value is_zero = builder_.apply(Op::eq, {exact, builder_.constant(type, 0)});
  return builder_.select(is_zero, builder_.convert(type, real(number)), exact);
}

bool FormBuilder::is_small_constant(const Number& number) const {
  const auto constant = builder_.constant_of(number.forms.rough);
  return constant && (std::abs(constant->real()) < 0x1p24 || !std::isfinite(constant->real()));
}

Value FormBuilder::compare_narrow(Op op, const Number& a, const Number& b) {
  if (a.range.fits(Type::i32) && b.range.fits(Type::i32)) return builder_.apply(op, {a.forms.low, b.forms.low});
  const Value as_unsigned =
      builder_.apply(op, {builder_.convert(Type::u32, a.forms.low), builder_.convert(Type::u32, b.forms.low)});
  const Value a_negative = is_negative(a);
  const Value signs_differ = builder_.apply(Op::bit_xor, {a_negative, is_negative(b)});
  return builder_.select(signs_differ, op == Op::eq || op == Op::ne ? builder_.boolean(op == Op::ne) : a_negative,
                         as_unsigned);
}

Value FormBuilder::compare(Op op, const Number& a, const Number& b) {
  const auto is_integer = [](const Number& number) {
    return number.narrow() && !number.range.non_finite && !number.loose;
  };
  if (is_integer(a) && is_integer(b)) return compare_narrow(op, a, b);
  const auto is_exact = [](const Number& number) { return number.forms.wide || (number.narrow() && !number.loose); };
  if ((a.forms.wide || b.forms.wide) && is_exact(a) && is_exact(b)) {
    // A constant or an argument is wide at no cost, and must not make the kernel need 64 bits.
    const auto computed = [&](const Number& number) {
      return number.forms.wide && !builder_.constant_of(number.forms.wide) &&
             builder_.definition(number.forms.wide).op != Op::scalar;
    };
    const Type type = common_wide_type({a, b});
    if (computed(a) || computed(b)) return builder_.apply(op, {wide(a, type), wide(b, type)});
  }

  // Rounding keeps order, so the floats decide unless both sides may round to the same one.
  const auto decides = [&](const Number& side, const Number& other) {
    return ((side.small() && is_nearest(side)) || is_small_constant(side)) &&
           (is_nearest(other) || side.floating() || !side.range.has_finite());
  };
  const bool mixed = a.floating() || b.floating();
  if (decides(a, b) || decides(b, a) || (mixed && !a.narrow() && !b.narrow()))
    return builder_.apply(op, {real(a), real(b)});

  const Value first = mixed ? real(a) : rough(a);
  const Value second = mixed ? real(b) : rough(b);
  const Value near =
      mixed ? builder_.apply(Op::eq, {builder_.apply(Op::sub, {first, second}), builder_.f32(0)})
            : builder_.apply(
                  Op::lt, {builder_.apply(Op::abs, {builder_.apply(Op::sub, {first, second})}), builder_.f32(0x1p30F)});
  const Value difference = builder_.apply(Op::sub, {a.forms.low, b.forms.low});
  const Value by_bits = builder_.apply(op, {difference, builder_.i32(0)});
  return builder_.select(near, by_bits, builder_.apply(op, {first, second}));
}

Value FormBuilder::low_extremum(Op op, const Number& a, const Number& b) {
  const Type type = Kind{hull(a.range, b.range)}.narrow_type();
  if (type != Type::none && !a.range.non_finite && !b.range.non_finite) {
    return builder_.convert(
        Type::i32, builder_.apply(op, {builder_.convert(type, a.forms.low), builder_.convert(type, b.forms.low)}));
  }
  const Value first_wins = op == Op::min ? compare(Op::lt, a, b) : compare(Op::lt, b, a);
  return builder_.select(first_wins, a.forms.low, b.forms.low);
}

Forms FormBuilder::whole_arithmetic(Op op, const Number& a, const Number& b, const Kind& result) {
  const bool unary = info(op).operands == 1;
  const bool picks = unary || op == Op::min || op == Op::max;
  Forms forms{.rough = unary ? builder_.apply(op, {rough(a)}) : builder_.apply(op, {rough(a), rough(b)}),
              .nearest = is_nearest(a) && is_nearest(b) && (picks || (a.small() && b.small()))};
  if (picks && result.small() && (a.floating() || b.floating()) && forms.nearest) {
    forms.low = builder_.convert(Type::i32, forms.rough);
  } else if (op == Op::min || op == Op::max) {
    forms.low = low_extremum(op, a, b);
  } else if (op == Op::abs && !a.range.fits(Type::i32)) {
    const Number zero{{Interval::between(0, 0)}, from_exact(builder_.i32(0))};
    forms.low = builder_.select(compare(Op::lt, a, zero), builder_.apply(Op::neg, {a.forms.low}), a.forms.low);
  } else {
    forms.low = unary ? builder_.apply(op, {a.forms.low}) : builder_.apply(op, {a.forms.low, b.forms.low});
  }
  return forms;
}

Forms FormBuilder::wide_arithmetic(Op op, const Number& a, const Number& b, const Kind& result) {
  const Type type = common_wide_type({a, b, result});
  if (info(op).operands == 1)
    return from_wide(builder_.apply(op, {wide(a, type)}), result, builder_.apply(op, {real(a)}));
  return from_wide(builder_.apply(op, {wide(a, type), wide(b, type)}), result, builder_.apply(op, {real(a), real(b)}));
}

Forms FormBuilder::whole_power(const Number& base, const Number& exponent, const Kind& result) {
  Forms forms = from_float(builder_.apply(Op::pow, {real(base), real(exponent)}));
  if (result.small() || !result.narrow()) return forms;
  // It fits 32 bits and float32 may not hold it, so the exponent is below 32.
  Value square = base.forms.low;
  forms.low = builder_.i32(1);
  for (std::int32_t bit = 1; bit <= exponent.range.high; bit *= 2) {
    const Value set =
        builder_.apply(Op::ne, {builder_.apply(Op::bit_and, {exponent.forms.low, builder_.i32(bit)}), builder_.i32(0)});
    forms.low = builder_.select(set, builder_.apply(Op::mul, {forms.low, square}), forms.low);
    square = builder_.apply(Op::mul, {square, square});
  }
  return {.low = forms.low, .rough = forms.rough, .nearest = false};
}

Forms FormBuilder::select(Value condition, const Number& a, const Number& b, const Kind& result, bool is_wide) {
  if (is_wide) {
    const Type type = common_wide_type({a, b});
    return from_wide(builder_.select(condition, wide(a, type), wide(b, type)), result,
                     builder_.select(condition, real(a), real(b)));
  }
  if (result.range.fraction) {
    return {.low = builder_.select(condition, to_int32(a), to_int32(b)),
            .rough = builder_.select(condition, real(a), real(b))};
  }
  return {.low = builder_.select(condition, a.forms.low, b.forms.low),
          .rough = builder_.select(condition, rough(a), rough(b)),
          .nearest = is_nearest(a) && is_nearest(b)};
}

}  // namespace polykern::ir::js
