#include "ir/js/numbers/forms.hpp"

#include <algorithm>
#include <cmath>

namespace polykern::ir::js {
namespace {

/// Its low bits are all that there is to it.
bool is_plain(const NumberKind& kind) { return kind.narrow() && kind.regular() && !kind.loose; }

bool is_nearest(const Number& number) { return number.forms.nearest || number.loose || is_plain(number); }

}  // namespace

Forms FormBuilder::from_float(Value real) {
  return {.low = builder_.cast(Op::wrap, Type::i32, real), .rough = real, .guarded = true, .only_float = true};
}

Forms FormBuilder::from_exact(Value value) {
  const bool is_wide = is_integer64(value.type) || value.type == Type::f64;
  return {.low = builder_.cast(value.type == Type::f64 ? Op::wrap : Op::convert, Type::i32, value),
          .rough = builder_.convert(Type::f32, value),
          .wide = is_wide ? value : Value{},
          .guarded = true};
}

Forms FormBuilder::from_wide(Value value, const NumberKind& kind, Value real) {
  Forms forms = from_exact(value);
  if (value.type == Type::f64 || !kind.range.negative_zero) return forms;
  const auto is_zero = [&](Value number) { return builder_.apply(Op::eq, {number, builder_.f32(0)}); };
  forms.rough = builder_.select(builder_.apply(Op::bit_and, {is_zero(forms.rough), is_zero(real)}), real, forms.rough);
  return forms;
}

Value FormBuilder::rough(const Number& number) {
  return is_plain(number) ? builder_.convert(Type::f32, narrow(number)) : number.forms.rough;
}

/// How far a whole number's float has drifted from it, as its low bits say.
Value FormBuilder::drift(const Number& number) {
  return builder_.apply(Op::sub, {builder_.cast(Op::wrap, Type::i32, number.forms.rough), number.forms.low});
}

Value FormBuilder::real(const Number& number) {
  if (is_nearest(number)) return rough(number);
  // Subtracting keeps a -0.
  return builder_.apply(Op::sub, {number.forms.rough, builder_.convert(Type::f32, drift(number))});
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
  Value possible = is_finite(number);
  if (may_wrap_into_range(number.range)) {
    // This lies half way between the last index and the first number that has the low bits of one.
    const Value limit = builder_.constant(Type::f32, 0x1p31 + (static_cast<double>(size) / 2));
    const Value whole = number.forms.wide;
    possible = is_integer(whole.type)
                   ? builder_.apply(Op::eq, {whole, builder_.convert(whole.type, builder_.convert(Type::i32, whole))})
                   : builder_.apply(Op::lt, {builder_.apply(Op::abs, {number.forms.rough}), limit});
  }
  return builder_.select(possible, number.forms.low, builder_.i32(-1));
}

Value FormBuilder::converted(const Number& number, Type type) {
  if (type == Type::f32) return real(number);
  if (type == Type::i32 || type == Type::u32) return builder_.convert(type, number.forms.low);
  return builder_.convert(type, wide(number, type == Type::f64 ? type : number.wide_type));
}

Value FormBuilder::wide(const Number& number, Type type) {
  if (number.forms.wide.type == type) return number.forms.wide;
  Value exact = builder_.convert(type, number.forms.wide ? number.forms.wide : number.forms.rough);
  if (!number.forms.wide && number.narrow()) {
    exact = builder_.select(is_finite(number), builder_.convert(type, narrow(number)), exact);
  } else if (!number.forms.wide && !number.floating() && !number.forms.only_float) {
    exact = builder_.apply(Op::sub, {exact, builder_.convert(type, drift(number))});
  }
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

/// One side is in i64. The other is rounded to one, which a loop such as `i < limit` does only once.
Value FormBuilder::compare_with_fraction(Op op, const Number& a, const Number& b) {
  const Value fraction = real(a.floating() ? a : b);
  const Op rounding = a.floating() == (op == Op::lt) ? Op::floor : Op::ceil;
  const Value bound = builder_.convert(Type::i64, builder_.apply(rounding, {fraction}));
  const Value holds = builder_.apply(op, {a.floating() ? bound : a.forms.wide, a.floating() ? b.forms.wide : bound});
  return builder_.apply(Op::bit_and, {builder_.apply(Op::eq, {fraction, fraction}), holds});
}

Value FormBuilder::compare(Op op, const Number& a, const Number& b) {
  const auto is_integer = [](const Number& number) {
    return number.narrow() && !number.range.non_finite && !number.loose;
  };
  if (is_integer(a) && is_integer(b)) return compare_narrow(op, a, b);
  if (compares_wide(op, a, b)) {
    const Type type = common_wide_type({a, b});
    return builder_.apply(op, {wide(a, type), wide(b, type)});
  }
  const auto counts = [](const Number& number) {
    return number.forms.wide.type == Type::i64 && !number.narrow() && !number.floating() && !number.is_long();
  };
  if ((op == Op::lt || op == Op::le) && (counts(a) || counts(b))) return compare_with_fraction(op, a, b);

  // Rounding keeps order, so the floats decide unless both sides may round to the same one.
  const auto decides = [&](const Number& side, const Number& other) {
    return ((side.small() && is_nearest(side)) || is_small_constant(side)) &&
           (is_nearest(other) || side.floating() || !side.range.has_finite());
  };
  const bool mixed = a.floating() || b.floating();
  if (decides(a, b) || decides(b, a) || (a.floating() && b.floating())) return builder_.apply(op, {real(a), real(b)});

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
  const Type type = NumberKind{hull(a.range, b.range)}.narrow_type();
  if (type != Type::none && !a.range.non_finite && !b.range.non_finite) {
    return builder_.convert(
        Type::i32, builder_.apply(op, {builder_.convert(type, a.forms.low), builder_.convert(type, b.forms.low)}));
  }
  const Value first_wins = op == Op::min ? compare(Op::lt, a, b) : compare(Op::lt, b, a);
  return builder_.select(first_wins, a.forms.low, b.forms.low);
}

Forms FormBuilder::whole_arithmetic(Op op, const Number& a, const Number& b, const NumberKind& result) {
  const bool unary = info(op).operands == 1;
  const bool picks = unary || op == Op::min || op == Op::max;
  Forms forms{.rough = unary ? builder_.apply(op, {rough(a)}) : builder_.apply(op, {rough(a), rough(b)}),
              .nearest = is_nearest(a) && is_nearest(b) && (picks || (a.small() && b.small()))};
  if (picks && result.small() && (a.floating() || b.floating()) && forms.nearest) {
    forms.low = builder_.convert(Type::i32, forms.rough);
  } else if (op == Op::min || op == Op::max) {
    forms.low = low_extremum(op, a, b);
  } else if (op == Op::abs && !a.range.fits(Type::i32)) {
    const Number zero{NumberKind(Interval::between(0, 0)), from_exact(builder_.i32(0))};
    forms.low = builder_.select(compare(Op::lt, a, zero), builder_.apply(Op::neg, {a.forms.low}), a.forms.low);
  } else {
    forms.low = unary ? builder_.apply(op, {a.forms.low}) : builder_.apply(op, {a.forms.low, b.forms.low});
  }
  return forms;
}

/// Elements past 2^53, such as times in nanoseconds, are not rounded before they are subtracted.
Value FormBuilder::long_sum(Op op, const Number& a, const Number& b) {
  const Value rounded = builder_.apply(op, {wide(a, Type::f64), wide(b, Type::f64)});
  const Value wrapped = builder_.apply(op, {converted(a, Type::i64), converted(b, Type::i64)});
  const Value size = builder_.apply(Op::abs, {builder_.convert(Type::f32, rounded)});
  return builder_.select(builder_.apply(Op::lt, {size, builder_.f32(0x1p62F)}), builder_.convert(Type::f64, wrapped),
                         rounded);
}

Forms FormBuilder::wide_arithmetic(Op op, const Number& a, const Number& b, const NumberKind& result) {
  const Type type = info(op).accepts(Type::i64) ? common_wide_type({a, b, result}) : Type::f64;
  const auto apply = [&](const auto& form) {
    return info(op).operands == 1 ? builder_.apply(op, {form(a)}) : builder_.apply(op, {form(a), form(b)});
  };
  if ((op == Op::add || op == Op::sub) && (a.is_long() || b.is_long()) && a.wide_type != Type::f64 &&
      b.wide_type != Type::f64) {
    return from_exact(long_sum(op, a, b));
  }
  return from_wide(apply([&](const Number& number) { return wide(number, type); }), result,
                   apply([&](const Number& number) { return real(number); }));
}

Forms FormBuilder::whole_power(const Number& base, const Number& exponent, const NumberKind& result) {
  const Forms rounded = from_float(builder_.apply(Op::pow, {real(base), real(exponent)}));
  if (result.small()) return rounded;
  // With a larger exponent, the power is 0, 1 or -1, or else far past 2^53.
  constexpr std::int32_t kMaxExponent = 63;
  Value square = base.forms.low;
  Value low = builder_.i32(1);
  for (std::int32_t bit = 1; bit <= std::min<double>(exponent.range.high, kMaxExponent); bit *= 2) {
    const Value set =
        builder_.apply(Op::ne, {builder_.apply(Op::bit_and, {exponent.forms.low, builder_.i32(bit)}), builder_.i32(0)});
    low = builder_.select(set, builder_.apply(Op::mul, {low, square}), low);
    square = builder_.apply(Op::mul, {square, square});
  }
  if (exponent.range.high > kMaxExponent) {
    low = builder_.select(builder_.apply(Op::le, {real(exponent), builder_.f32(kMaxExponent)}), low, rounded.low);
  }
  return {.low = low, .rough = rounded.rough, .nearest = !result.narrow()};
}

Forms FormBuilder::select(Value condition, const Number& a, const Number& b, const NumberKind& result, bool is_wide) {
  const Value nearest = builder_.select(condition, real(a), real(b));
  Forms forms = from_float(nearest);
  if (is_wide) {
    forms =
        from_wide(builder_.select(condition, wide(a, result.wide_type), wide(b, result.wide_type)), result, nearest);
  }
  if (result.range.fraction) return forms;
  const Value low = builder_.select(condition, a.forms.low, b.forms.low);
  if (is_wide) return forms.with_low(low);
  return {
      .low = low, .rough = builder_.select(condition, rough(a), rough(b)), .nearest = is_nearest(a) && is_nearest(b)};
}

}  // namespace polykern::ir::js
