#include "ir/lower/wide/soft_double.hpp"

#include <cmath>

#include "ir/analysis/interval.hpp"

namespace polykern::ir {
namespace {

/// Half a step of float32, with a little to spare for the rounding of the bounds themselves.
constexpr double kRounding = 0x1.04p-24;
/// The relative error of a float32 `Math` function.
constexpr double kFunctionError = 0x1p-20;
/// What a result may be off by, as a share of `max(1, |result|)`.
constexpr double kTolerance = 0x1p-17;
/// Below this, float32 tells every half from its neighbours, so a fraction's rounding is no more than any fraction's.
constexpr double kMaxPlain = 0x1p22;
/// Just past 2^62, which the product of two i32 reaches.
constexpr double kMaxExact = 0x1.01p62;

Term is_finite(Term real) { return abs(real) < kUnbounded; }
Term integer(Term like, double value) { return like.with(like.builder->constant(Type::i64, value)); }
Term count_of(Term condition) { return select(condition, integer(condition, 1), 0); }
Term has_overflowed(const SoftDouble& number) { return !(number.slack < kUnbounded); }

/// How far `real` may be from the number.
Term error_of(const SoftDouble& number) {
  const Term size = abs(number.real);
  return select(number.whole, select(size >= 0x1p24, size * kRounding, 0), number.slack);
}

Term is_float32(const SoftDouble& number) {
  return select(number.whole, equal(number.real.to(Type::i64), number.floor), equal(number.slack, 0));
}

/// The nearest whole number of 53 bits, with ties to even.
Term to_53_bits(Term value) {
  const Term size = abs(value);
  const Term excess = 32 - (size >> 53).to(Type::i32).apply(Op::clz);
  const Term step = excess.like(1) << excess;
  const Term low = (size & 2047).to(Type::i32);
  const Term rest = low % step;
  const Term up = rest + rest + ((low >> excess) & 1) > step;
  const Term nearest = size + (select(up, step, 0) - rest).to(Type::i64);
  return select(value < 0, -nearest, nearest);
}

/// For an i32 exponent of this many bits.
Term raised(Term base, Term exponent, int bits) {
  Term product = base.like(1);
  for (int bit = 0; bit < bits; ++bit) {
    product = product * select(unequal(exponent & (1 << bit), 0), base, 1);
    base = base * base;
  }
  return product;
}

}  // namespace

SoftDouble SoftDoubles::choose(Term condition, const SoftDouble& if_true, const SoftDouble& if_false) {
  const auto part = [&](Term SoftDouble::* member) { return select(condition, if_true.*member, if_false.*member); };
  return {part(&SoftDouble::real), part(&SoftDouble::floor), part(&SoftDouble::floored), part(&SoftDouble::whole),
          part(&SoftDouble::slack)};
}

/// `real` gives the sign of a zero.
SoftDouble SoftDoubles::exact(Term integer, Term real) {
  return {select(equal(integer, 0) & equal(real, 0), real, integer.to(Type::f32)), integer, truth(true), truth(true),
          real.like(0)};
}

/// A float32 result, whose operands alone may have put it off by `error`.
SoftDouble SoftDoubles::inexact(Term real, Term error, Term overflowed) {
  const Term size = abs(real);
  const Term plain = equal(error, 0) & (size < kMaxPlain) & !overflowed;
  const Term bound = select(is_finite(real), select(plain, 0, error + (size * kRounding)), 0);
  const Term whole = plain & equal(real.apply(Op::trunc), real);
  return {real, real.to(Type::i32).to(Type::i64), whole, whole, select(overflowed, kUnbounded, bound)};
}

SoftDouble SoftDoubles::constant(double value) {
  const Term real = term(builder_, builder_.constant(Type::f32, value));
  if (std::abs(value) < kMaxExact && std::trunc(value) == value) return exact(integer(real, value), real);
  const bool rounds = std::isfinite(value) && real.known() != value && std::abs(value) >= kMaxPlain;
  return {real, integer(real, 0), truth(false), truth(false), real.like(rounds ? std::abs(value) * kRounding : 0)};
}

SoftDouble SoftDoubles::from(Term value) {
  const Term real = value.to(Type::f32);
  const Term bits = value.to(Type::i64);
  if (value.type() == Type::i32 || value.type() == Type::u32)
    return {real, bits, truth(true), truth(true), real.like(0)};
  const Term fits = abs(real) < kMaxExact;
  if (is_integer(value.type()))
    return choose(fits, exact(to_53_bits(bits), real), inexact(real, real.like(0), truth(false)));
  const Term whole = fits & equal(real.apply(Op::trunc), real);
  return {real, bits, whole, whole, real.like(0)};
}

SoftDouble SoftDoubles::from_bits(Term bits) {
  const Term negative = bits < 0;
  const Term exponent = ((bits >> 52).to(Type::i32) & 2047) - 1023;
  const Term digits = (bits << 11).to(Type::u64) | 0x1p63;
  const Term leading = (digits >> 39).to(Type::i32);
  const Term normal = ((exponent + 126) << 23) + ((leading + 1) >> 1);
  const Term is_nan = equal(exponent, 1024) & unequal(digits, 0x1p63);
  const Term finite_size = select(exponent < -126, 0, normal).reinterpreted(Type::f32);
  const Term size = select(is_nan, std::nan(""), select(exponent > 127, kUnbounded, finite_size));
  const Term real = select(negative, -size, size);

  const Term sized = (exponent >= 0) & (exponent < 62);
  const Term count = (digits >> (63 - exponent).to(Type::u64)).to(Type::i64);
  const Term whole = equal(digits << (exponent + 1).to(Type::u64), 0);
  SoftDouble number = inexact(real, real.like(0), equal(size, kUnbounded) & (exponent < 1024));
  number.floor = select(sized, select(negative, -count - count_of(!whole), count), number.floor);
  number.floored = number.floored | sized;
  number.whole = select(sized, whole, number.whole);
  return number;
}

Term SoftDoubles::bits_of(const SoftDouble& number) {
  require_accurate(number);
  const Term size = abs(number.floor).to(Type::u64);
  const Term zeros = size.apply(Op::clz);
  // The leading digit carries into the exponent.
  const Term of_whole = ((1085 - zeros) << 52) + ((size << zeros) >> 11);

  const Term word = number.real.reinterpreted(Type::u32);
  const Term field = (word >> 23) & 255;
  const Term exponent = select(equal(field, 255), 2047, field + (1023 - 127));
  const Term of_real = (exponent.to(Type::u64) << 52) + ((word & (0x1p23 - 1)).to(Type::u64) << 29);
  const Term magnitude = select(equal(field, 0), 0, select(number.whole, of_whole, of_real));
  return (magnitude + ((word >> 31).to(Type::u64) << 63)).to(Type::i64);
}

/// For a number that is kept. One that may be whole must be right in its last digit.
void SoftDoubles::require_accurate(const SoftDouble& number) {
  const Term size = abs(number.real);
  const Term close = equal(number.slack, 0) | (number.slack < greater(size, 1) * kTolerance);
  const Term may_be_whole = (size < kMaxExact) & (number.slack > 0.25) & !number.floored;
  give_up_((may_be_whole | !close) & !number.whole);
}

Term SoftDoubles::to(Type type, const SoftDouble& number) {
  if (type == Type::f32) return number.real;
  const SoftDouble cut = rounded(Op::trunc, number);
  Term limited = cut.floor;
  if (type != Type::i64) limited = greater(limited, is_unsigned(type) ? 0 : INT32_MIN);
  if (!is_integer64(type)) limited = lesser(limited, static_cast<double>(bounds_of(type).high));
  return select(cut.whole, limited.to(type), cut.real.to(type));
}

Term SoftDoubles::wrapped(const SoftDouble& number) {
  const SoftDouble cut = rounded(Op::trunc, number);
  // A float32 that is too large to be exact here is a multiple of 2^32.
  return select(cut.whole, cut.floor.to(Type::i32), 0);
}

Term SoftDoubles::compare(Op op, const SoftDouble& a, const SoftDouble& b) {
  const Term by_reals = binary(op, a.real, b.real);
  if (a.real.value == b.real.value && a.floor.value == b.floor.value) return by_reals;
  const Term same_floor = equal(a.floor, b.floor);
  const Term decided = a.floored & b.floored & (a.whole | b.whole | !same_floor);
  const Term error = error_of(a) + error_of(b);
  const Term ordered = equal(a.real, a.real) & equal(b.real, b.real);
  const Term apart = abs(a.real - b.real) > error;
  give_up_(unequal(error, 0) & (ordered | !is_finite(error)) & !(decided | apart));
  const auto rest = [](const SoftDouble& number) { return select(number.whole, 0, number.real.like(1)); };
  return select(decided, select(same_floor, binary(op, rest(a), rest(b)), binary(op, a.floor, b.floor)), by_reals);
}

SoftDouble SoftDoubles::arithmetic(Op op, const SoftDouble& a, const SoftDouble& b) {
  const Term real = binary(op, a.real, b.real);
  const Term error = op == Op::mul ? (error_of(a) * abs(b.real)) + (error_of(b) * (abs(a.real) + error_of(a)))
                                   : error_of(a) + error_of(b);
  const Term overflowed =
      has_overflowed(a) | has_overflowed(b) | (is_finite(a.real) & is_finite(b.real) & !is_finite(real));
  return choose(a.whole & b.whole & (abs(real) < kMaxExact), exact(to_53_bits(binary(op, a.floor, b.floor)), real),
                inexact(real, error, overflowed));
}

SoftDouble SoftDoubles::quotient(const SoftDouble& a, const SoftDouble& b) {
  const Term real = a.real / b.real;
  const Term error = (error_of(a) + (error_of(b) * abs(real))) / greater(abs(b.real) - error_of(b), 0);
  SoftDouble rough = inexact(real, error, has_overflowed(a) | has_overflowed(b));
  const Term of_wholes = a.whole & b.whole & unequal(b.real, 0);
  const Term cut = a.floor / b.floor;
  rough.floor = select(of_wholes, cut - count_of(real < 0), rough.floor);
  // Past 2^53, a double may round the quotient up to a whole number.
  rough.floored = select(of_wholes, abs(a.real) < kMaxWhole, rough.floored);
  rough.whole = rough.whole & !of_wholes;
  return choose(of_wholes & equal(cut * b.floor, a.floor), exact(cut, real), rough);
}

SoftDouble SoftDoubles::remainder(const SoftDouble& a, const SoftDouble& b) {
  const Term of_wholes = a.whole & b.whole;
  const Term by_zero = equal(b.real, 0) & equal(b.slack, 0);
  const Term real = a.real % b.real;
  // The dividend's error carries over, unless a multiple of the divisor lies within it.
  const Term error = select(is_float32(a), 0, error_of(a));
  const Term clear = equal(error, 0) | ((abs(real) > error) & (abs(real) + error < abs(b.real)));
  give_up_(!(of_wholes | by_zero | (clear & is_float32(b))));
  const SoftDouble rough = choose(equal(error, 0), from(real), inexact(real, error, truth(false)));
  return choose(of_wholes & !by_zero, exact(a.floor % b.floor, a.real * 0), rough);
}

SoftDouble SoftDoubles::rounded(Op op, const SoftDouble& number) {
  const Term real = number.real;
  const Term known = op == Op::round ? number.whole : number.floored;
  const Term reach = number.slack + (abs(real) * (2 * kRounding));
  give_up_(unequal(number.slack, 0) & unequal((real - reach).apply(op), (real + reach).apply(op)) & !known);
  const Term rises = op == Op::trunc ? number.floor < 0 : truth(op == Op::ceil);
  return choose(known, exact(number.floor + count_of(rises & !number.whole), real * 0), from(real.apply(op)));
}

SoftDouble SoftDoubles::power(const SoftDouble& base, const SoftDouble& exponent) {
  const Term real = binary(Op::pow, base.real, exponent.real);
  const Term size = abs(base.real);
  const Term digits = abs(size.apply(Op::log));
  const auto off = [](const SoftDouble& number) {
    return error_of(number) + select(number.whole, 0, abs(number.real) * kRounding);
  };
  const Term share = (abs(exponent.real) * off(base) / size) + (digits * off(exponent)) + kFunctionError;
  const Term ordinary = is_finite(digits) & is_finite(exponent.real);
  const Term overflowed = has_overflowed(base) | has_overflowed(exponent) | (ordinary & equal(abs(real), kUnbounded));
  const Term is_power_of_two = base.whole & exponent.whole & equal(size, 2);
  const SoftDouble rough = inexact(real, select(ordinary & !is_power_of_two, abs(real) * share, 0), overflowed);
  // If the power fits, an exponent of more than six bits has a base of 0, 1 or -1, and only its parity counts.
  const Term count = lesser(exponent.floor, 62 + (exponent.floor & 1)).to(Type::i32);
  return choose(base.whole & exponent.whole & (exponent.real >= 0) & (abs(real) < kMaxExact),
                exact(to_53_bits(raised(base.floor, count, 6)), real), rough);
}

/// Or a logarithm. The nearest whole number is raised again, which tells on which side of it the result lies.
SoftDouble SoftDoubles::root(Op op, const SoftDouble& number) {
  const Term real = number.real.apply(op);
  const Term size = abs(number.real);
  const bool logarithm = op != Op::sqrt && op != Op::cbrt;
  const Term scale = logarithm ? greater(abs(real), 1) : abs(real);
  const Term plain = op == Op::sqrt ? size < 0x1p20 : number.whole & (size < (op == Op::log ? 2 : 0x1p10));
  const Term share =
      select(size > 0, 2 * error_of(number) / size, error_of(number)) + select(plain, 0, size.like(kFunctionError));
  SoftDouble rough = inexact(real, share * scale, has_overflowed(number));
  if (op == Op::log) return rough;

  const Term guess = real.apply(Op::round).to(Type::i32);
  Term nearest = guess.to(Type::i64);
  if (op == Op::sqrt) {
    const Term step = (number.floor - (nearest * nearest)).to(Type::f32) / (2 * greater(real, 1));
    nearest = nearest + select(size < 0x1p40, 0, step.apply(Op::round).to(Type::i32)).to(Type::i64);
  }
  Term back = op == Op::sqrt ? nearest * nearest : nearest * nearest * nearest;
  if (logarithm) back = op == Op::log2 ? integer(real, 1) << nearest : raised(integer(real, 10), guess, 5);
  const Term of_whole = number.whole & is_finite(real);
  rough.floor = select(of_whole, nearest - count_of(back > number.floor), rough.floor);
  // Further on, a double may round the result up to a whole number.
  rough.floored = select(of_whole, size < (op == Op::sqrt ? 0x1p51 : 0x1p44), rough.floored);
  rough.whole = rough.whole & !of_whole;
  return choose(of_whole & equal(back, number.floor), exact(nearest, real), rough);
}

SoftDouble SoftDoubles::apply(Op op, const SoftDouble& a, const SoftDouble& b) {
  if (is_rounding(op)) return rounded(op, a);
  const auto factor = b.real.known();
  switch (op) {
    case Op::mul:
      // The builder has made this of a division.
      if (factor && *factor > 0 && *factor < 1 && is_power_of_two(*factor)) return quotient(a, constant(1 / *factor));
      [[fallthrough]];
    case Op::add:
    case Op::sub: return arithmetic(op, a, b);
    case Op::div: return quotient(a, b);
    case Op::rem: return remainder(a, b);
    case Op::neg: return {-a.real, -a.floor - count_of(!a.whole), a.floored, a.whole, a.slack};
    case Op::abs: {
      SoftDouble size = choose(a.real < 0, apply(Op::neg, a, a), a);
      size.real = abs(a.real);
      return size;
    }
    case Op::min:
    case Op::max: {
      const Term first = op == Op::min ? compare(Op::lt, a, b) : compare(Op::lt, b, a);
      SoftDouble chosen = choose(first | unequal(a.real, a.real), a, b);
      chosen.real = binary(op, a.real, b.real);
      return chosen;
    }
    case Op::pow: return factor == 0.5 ? choose(a.whole & (a.real > 0), root(Op::sqrt, a), power(a, b)) : power(a, b);
    case Op::hypot: {
      const SoftDouble squares = arithmetic(Op::add, arithmetic(Op::mul, a, a), arithmetic(Op::mul, b, b));
      return choose(is_finite(a.real) & is_finite(b.real), root(Op::sqrt, squares), from(binary(op, a.real, b.real)));
    }
    case Op::sqrt:
    case Op::cbrt:
    case Op::log:
    case Op::log2:
    case Op::log10: return root(op, a);
    default:
      give_up_(!(is_float32(a) & is_float32(b)));
      return from(info(op).operands == 1 ? a.real.apply(op) : binary(op, a.real, b.real));
  }
}

}  // namespace polykern::ir
