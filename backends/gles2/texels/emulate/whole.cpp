#include "backends/gles2/texels/emulate/whole.hpp"

#include <array>
#include <bit>
#include <cmath>

namespace polykern::gles2::texels {

using namespace ir;

namespace {

/// Stands for the unit of 0, which every number divides.
constexpr double kAnyUnit = 0x1p64;

bool is(const Whole& x, double value) { return x.is_constant() && x.low == value; }

Whole made(const Whole& like, Term term, double low, double high, double unit, double reach) {
  if (low == high) return like.like(low);
  return {like.machine, term, low, high, unit, reach};
}

Term truth(const Whole& like, bool value) { return like.term.with(like.machine.builder->boolean(value)); }

bool is_fenced(const Whole& x) {
  const Instruction& maker = x.machine.builder->definition(x.term.value);
  return maker.op == Op::mul && std::ranges::count(maker.operands, x.machine.opaque(1).value) > 0;
}

Whole sum(Op op, Whole a, Whole b) {
  if (is(b, 0)) return a;
  if (is(a, 0) && op == Op::add) return b;
  if (a.reach + b.reach > kExactLimit) {
    a = a.sealed();
    b = b.sealed();
  }
  if (is_fenced(a) && is_fenced(b)) b = b.fenced(true);
  const bool adds = op == Op::add;
  return made(a, binary(op, a.term, b.term), a.low + (adds ? b.low : -b.high), a.high + (adds ? b.high : -b.low),
              std::min(a.unit, b.unit), a.reach + b.reach);
}

/// A driver may move terms from one side of a comparison to the other.
Term compare(Op op, const Whole& a, const Whole& b) {
  if (a.reach + b.reach <= kExactLimit) return binary(op, a.term, b.term);
  return binary(op, a.sealed().term, b.sealed().term);
}

/// The least power of two above a number that is not negative.
double power_above(double value) { return static_cast<double>(std::bit_ceil(static_cast<std::uint64_t>(value) + 1)); }

/// Each run of ones in the mask is the difference of two remainders.
Whole masked(const Whole& x, std::uint32_t mask) {
  Whole result = x.like(0);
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
Term take_bit(Whole& x, double bit) {
  const Term set = !is_less(x, x.like(bit));
  x = pick(set, x - bit, x).within(0, bit - 1);
  return set;
}

}  // namespace

Whole Whole::constant(const Machine& machine, double value) {
  const auto size = static_cast<std::uint64_t>(std::min(std::abs(value), 0x1p63));
  const double unit = size == 0 ? kAnyUnit : std::ldexp(1, std::countr_zero(size));
  return {machine, machine.number(value + 0.0), value, value, unit, std::abs(value)};
}

Whole Whole::between(const Machine& machine, Term term, double low, double high) {
  if (low == high) return constant(machine, low);
  return {machine, term, low, high, 1, std::max(-low, high)};
}

Whole Whole::within(double least, double most) const {
  const double new_low = std::max(low, least);
  const double new_high = std::min(high, most);
  return new_low > new_high ? like(least) : made(*this, term, new_low, new_high, unit, reach);
}

Whole Whole::fenced(bool second) const {
  return made(*this, second ? machine.end_other_sum(term) : machine.end_sum(term), low, high, unit, magnitude());
}

Whole operator+(const Whole& a, const Whole& b) { return sum(Op::add, a, b); }
Whole operator-(const Whole& a, const Whole& b) { return sum(Op::sub, a, b); }

Whole operator*(const Whole& a, const Whole& b) {
  if (is(b, 1)) return a;
  if (is(a, 1)) return b;
  const bool risky = a.reach * b.reach > kExactLimit;
  const Whole left = risky ? a.sealed() : a;
  const Whole right = risky ? b.sealed() : b;
  const auto [low, high] = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  return made(a, left.term * right.term, low, high, a.unit * b.unit, left.reach * right.reach);
}

Whole quotient(const Whole& x, double divisor) {
  if (divisor == 1) return x;
  const double low = std::floor(x.low / divisor);
  const double high = std::floor(x.high / divisor);
  const Term scaled = x.term * (1 / divisor);
  if (x.unit >= divisor) return made(x, scaled, low, high, x.unit / divisor, x.reach / divisor);
  return Whole::between(x.machine, scaled.apply(Op::floor), low, high);
}

Whole modulo(const Whole& x, double divisor) {
  if (x.unit >= divisor) return x.like(0);
  return (x - quotient(x, divisor) * divisor).within(0, divisor - x.unit);
}

Term is_less(const Whole& a, const Whole& b) {
  if (a.high < b.low || a.low >= b.high) return truth(a, a.high < b.low);
  return compare(Op::lt, a, b);
}

Term is_same(const Whole& a, const Whole& b) {
  if (a.high < b.low || a.low > b.high) return truth(a, false);
  return compare(Op::eq, a, b);
}

Whole pick(Term condition, const Whole& if_true, const Whole& if_false) {
  if (const std::optional<double> known = condition.known()) return *known != 0 ? if_true : if_false;
  const double low = std::min(if_true.low, if_false.low);
  const double high = std::max(if_true.high, if_false.high);
  // A driver moves a later sum into both arms of a choice, and regroups it there.
  return made(if_true, select(condition, if_true.term, if_false.term), low, high, std::min(if_true.unit, if_false.unit),
              std::max(if_true.reach, if_false.reach));
}

Whole least_of(const Whole& a, const Whole& b) {
  if (a.high <= b.low) return a;
  if (b.high <= a.low) return b;
  return Whole::between(a.machine, lesser(a.term, b.term), std::min(a.low, b.low), std::min(a.high, b.high));
}

Whole greatest_of(const Whole& a, const Whole& b) {
  if (a.low >= b.high) return a;
  if (b.low >= a.high) return b;
  return Whole::between(a.machine, greater(a.term, b.term), std::max(a.low, b.low), std::max(a.high, b.high));
}

Whole common_bits(const Whole& a, const Whole& b) {
  if (b.is_constant()) return masked(a, static_cast<std::uint32_t>(b.low));
  if (a.is_constant()) return masked(b, static_cast<std::uint32_t>(a.low));
  const double end = power_above(std::min(a.high, b.high));
  const double unit = std::max(a.unit, b.unit);
  Whole result = a.like(0);
  if (unit >= end) return result;
  std::array rests{modulo(a, end), modulo(b, end)};
  for (int place = std::ilogb(end) - 1; place >= std::ilogb(unit); --place) {
    const double bit = std::ldexp(1, place);
    const Term first = take_bit(rests[0], bit);
    result = pick(first & take_bit(rests[1], bit), result + bit, result);
  }
  return result.within(0, std::min(a.high, b.high));
}

Term power_of_two(const Whole& exponent) {
  const Machine& machine = exponent.machine;
  if (machine.driver->exact_exp2 || exponent.is_constant()) return binary(Op::pow, 2, exponent.sealed().term);
  // All factors lie on one side of 1, so no order of multiplying them leaves the range.
  const Term falling = is_less(exponent, exponent.like(0));
  Whole rest = Whole::between(machine, abs(exponent.term), 0, exponent.magnitude());
  Term power = machine.number(1);
  for (auto bit = static_cast<int>(power_above(rest.high)) / 2; bit >= 1; bit /= 2) {
    const Term factor = select(falling, machine.number(std::ldexp(1, -bit)), std::ldexp(1, bit));
    power = select(take_bit(rest, bit), power * factor, power);
  }
  return power;
}

}  // namespace polykern::gles2::texels
