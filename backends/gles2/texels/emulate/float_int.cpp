#include "backends/gles2/texels/emulate/float_int.hpp"

#include <array>
#include <bit>
#include <cmath>

namespace polykern::gles2::texels {

using namespace ir;

namespace {

/// Stands for the unit of 0, which every number divides.
constexpr double kAnyUnit = 0x1p64;

bool is(const FloatInt& x, double value) { return x.is_constant() && x.low == value; }

FloatInt made(const FloatInt& like, Term term, double low, double high, double unit, double reach) {
  if (low == high) return like.like(low);
  return {like.shader, term, low, high, unit, reach};
}

Term truth(const FloatInt& like, bool value) { return like.term.with(like.shader.builder->boolean(value)); }

bool is_opaque(const FloatInt& x) {
  const Instruction& definition = x.shader.builder->definition(x.term.value);
  return definition.op == Op::mul && std::ranges::count(definition.operands, x.shader.opaque(1).value) > 0;
}

/// A driver may move terms from one side of a comparison to the other.
Term compare(Op op, const FloatInt& a, const FloatInt& b) {
  if (a.reach + b.reach <= kExactLimit) return binary(op, a.term, b.term);
  return binary(op, a.opaque_if_needed().term, b.opaque_if_needed().term);
}

/// Each run of ones in the mask is the difference of two remainders.
FloatInt masked(const FloatInt& x, std::uint32_t mask) {
  FloatInt result = x.like(0);
  for (std::uint32_t rest = mask; rest != 0;) {
    const int first = std::countr_zero(rest);
    const int end = first + std::countr_one(rest >> first);
    const double bottom = std::ldexp(1, first);
    result = result + modulo(quotient(x, bottom), std::ldexp(1, end - first)) * bottom;
    rest = rest >> end << end;
  }
  return result;
}

/// Takes a bit off a number that has no higher one, and says whether it was set.
Term take_bit(FloatInt& x, double bit) {
  const Term set = !is_less(x, x.like(bit));
  x = pick(set, x - bit, x).within(0, bit - 1);
  return set;
}

}  // namespace

FloatInt FloatInt::constant(const ShaderBuilder& shader, double value) {
  const auto size = static_cast<std::uint64_t>(std::min(std::abs(value), 0x1p63));
  const double unit = size == 0 ? kAnyUnit : std::ldexp(1, std::countr_zero(size));
  return {shader, shader.number(value + 0.0), value, value, unit, std::abs(value)};
}

FloatInt FloatInt::between(const ShaderBuilder& shader, Term term, double low, double high) {
  if (low == high) return constant(shader, low);
  return {shader, term, low, high, 1, std::max(-low, high)};
}

FloatInt FloatInt::within(double least, double most) const {
  const double new_low = std::max(low, least);
  const double new_high = std::min(high, most);
  return new_low > new_high ? like(least) : made(*this, term, new_low, new_high, unit, reach);
}

FloatInt FloatInt::opaque(bool second) const {
  return made(*this, second ? shader.opaque_second_term(term) : shader.opaque_sum(term), low, high, unit, magnitude());
}

FloatInt sum(Op op, FloatInt a, FloatInt b) {
  if (is(b, 0)) return a;
  if (is(a, 0) && op == Op::add) return b;
  if (a.reach + b.reach > kExactLimit) {
    a = a.opaque_if_needed();
    b = b.opaque_if_needed();
  }
  if (is_opaque(a) && is_opaque(b)) b = b.opaque(true);
  const bool adds = op == Op::add;
  return made(a, binary(op, a.term, b.term), a.low + (adds ? b.low : -b.high), a.high + (adds ? b.high : -b.low),
              std::min(a.unit, b.unit), a.reach + b.reach);
}

FloatInt operator*(const FloatInt& a, const FloatInt& b) {
  if (is(b, 1)) return a;
  if (is(a, 1)) return b;
  const bool risky = a.reach * b.reach > kExactLimit;
  const FloatInt left = risky ? a.opaque_if_needed() : a;
  const FloatInt right = risky ? b.opaque_if_needed() : b;
  const auto [low, high] = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  return made(a, left.term * right.term, low, high, a.unit * b.unit, left.reach * right.reach);
}

FloatInt quotient(const FloatInt& x, double divisor) {
  if (divisor == 1) return x;
  const double low = std::floor(x.low / divisor);
  const double high = std::floor(x.high / divisor);
  const Term scaled = x.term * (1 / divisor);
  if (x.unit >= divisor) return made(x, scaled, low, high, x.unit / divisor, x.reach / divisor);
  return FloatInt::between(x.shader, scaled.apply(Op::floor), low, high);
}

FloatInt modulo(const FloatInt& x, double divisor) {
  if (x.unit >= divisor) return x.like(0);
  return (x - quotient(x, divisor) * divisor).within(0, divisor - x.unit);
}

Term is_less(const FloatInt& a, const FloatInt& b) {
  if (a.high < b.low || a.low >= b.high) return truth(a, a.high < b.low);
  return compare(Op::lt, a, b);
}

Term is_same(const FloatInt& a, const FloatInt& b) {
  if (a.high < b.low || a.low > b.high) return truth(a, false);
  return compare(Op::eq, a, b);
}

FloatInt pick(Term condition, const FloatInt& if_true, const FloatInt& if_false) {
  if (const std::optional<double> known = condition.known()) return *known != 0 ? if_true : if_false;
  const double low = std::min(if_true.low, if_false.low);
  const double high = std::max(if_true.high, if_false.high);
  // A driver moves a later sum into both arms of a choice, and regroups it there.
  return made(if_true, select(condition, if_true.term, if_false.term), low, high, std::min(if_true.unit, if_false.unit),
              std::max(if_true.reach, if_false.reach));
}

FloatInt least_of(const FloatInt& a, const FloatInt& b) {
  if (a.high <= b.low) return a;
  if (b.high <= a.low) return b;
  return FloatInt::between(a.shader, lesser(a.term, b.term), std::min(a.low, b.low), std::min(a.high, b.high));
}

FloatInt greatest_of(const FloatInt& a, const FloatInt& b) {
  if (a.low >= b.high) return a;
  if (b.low >= a.high) return b;
  return FloatInt::between(a.shader, greater(a.term, b.term), std::max(a.low, b.low), std::max(a.high, b.high));
}

FloatInt common_bits(const FloatInt& a, const FloatInt& b) {
  if (b.is_constant()) return masked(a, static_cast<std::uint32_t>(b.low));
  if (a.is_constant()) return masked(b, static_cast<std::uint32_t>(a.low));
  const double end = power_above(std::min(a.high, b.high));
  const double unit = std::max(a.unit, b.unit);
  FloatInt result = a.like(0);
  if (unit >= end) return result;
  std::array rests{modulo(a, end), modulo(b, end)};
  for (int place = std::ilogb(end) - 1; place >= std::ilogb(unit); --place) {
    const double bit = std::ldexp(1, place);
    const Term first = take_bit(rests[0], bit);
    result = pick(first & take_bit(rests[1], bit), result + bit, result);
  }
  return result.within(0, std::min(a.high, b.high));
}

double power_above(double value) { return static_cast<double>(std::bit_ceil(static_cast<std::uint64_t>(value) + 1)); }

Term power_of_two(const FloatInt& exponent) {
  const ShaderBuilder& shader = exponent.shader;
  if (!shader.driver->quirks.inexact_exp2 || exponent.is_constant())
    return binary(Op::pow, 2, exponent.opaque_if_needed().term);
  // All factors lie on one side of 1, so no order of multiplying them leaves the range.
  const Term falling = is_less(exponent, exponent.like(0));
  FloatInt rest = FloatInt::between(shader, abs(exponent.term), 0, exponent.magnitude());
  Term power = shader.number(1);
  for (auto bit = static_cast<int>(power_above(rest.high)) / 2; bit >= 1; bit /= 2) {
    const Term factor = select(falling, shader.number(std::ldexp(1, -bit)), std::ldexp(1, bit));
    power = select(take_bit(rest, bit), power * factor, power);
  }
  return power;
}

}  // namespace polykern::gles2::texels
