#include "ir/analysis/interval.hpp"

#include <algorithm>
#include <cmath>
#include <initializer_list>

#include "ir/evaluate.hpp"

namespace polykern::ir {
namespace {

Interval spanning(std::initializer_list<double> ends) { return Interval::between(std::min(ends), std::max(ends)); }

Interval without_zero(Interval interval) {
  interval.zero = interval.negative_zero = false;
  return clip(interval, interval.low == 0 ? 1 : interval.low, interval.high == 0 ? -1 : interval.high);
}

bool may_be_signed(const Interval& a) { return a.low < 0 || a.negative_zero; }

Interval negation(const Interval& a) {
  return {.low = -a.high, .high = -a.low, .zero = a.zero, .negative_zero = a.zero};
}

Interval sum(const Interval& a, const Interval& b) {
  if (!a.has_finite() || !b.has_finite()) return {};
  Interval result = Interval::between(a.low + b.low, a.high + b.high);
  result.negative_zero = a.negative_zero && b.negative_zero;
  return result;
}

Interval product(const Interval& a, const Interval& b) {
  if (!a.has_finite() || !b.has_finite()) return {};
  const auto times = [](double x, double y) { return x == 0 || y == 0 ? 0 : x * y; };
  Interval result = spanning({times(a.low, b.low), times(a.low, b.high), times(a.high, b.low), times(a.high, b.high)});
  result.zero = a.zero || b.zero;
  result.negative_zero = result.zero && (may_be_signed(a) || may_be_signed(b));
  return result;
}

Interval remainder(const Interval& a, const Interval& b) {
  if (!a.has_finite()) return {};
  const double most = b.non_finite ? kUnbounded : std::max(b.magnitude() - 1, 0.0);
  Interval result = Interval::between(std::max(std::min(a.low, 0.0), -most), std::min(std::max(a.high, 0.0), most));
  result.negative_zero = may_be_signed(a);
  result.non_finite = b.zero;
  return result;
}

Interval extremum(Op op, const Interval& a, const Interval& b) {
  const Interval both = hull(a, b);
  // Against an infinity, the other side comes through as it is.
  const double a_end = op == Op::min ? a.high : a.low;
  const double b_end = op == Op::min ? b.high : b.low;
  const double none = op == Op::min ? kUnbounded : -kUnbounded;
  const double first = a.non_finite ? none : a_end;
  const double second = b.non_finite ? none : b_end;
  return op == Op::min ? clip(both, both.low, std::min(first, second)) : clip(both, std::max(first, second), both.high);
}

Interval power(const Interval& base, const Interval& exponent) {
  if (base.non_finite || exponent.non_finite || exponent.low < 0) return Interval::any(Type::number);
  const double most = std::pow(std::max(base.magnitude(), 1.0), exponent.high);
  Interval result = Interval::between(base.low < 0 ? -most : 0, most);
  result.negative_zero = base.negative_zero;
  result.non_finite = most > kMaxWhole;
  return base.zero ? result : without_zero(result);
}

/// The least 2^n - 1 that is not below `value`.
double all_ones_over(double value) { return std::exp2(std::floor(std::log2(std::max(value, 1.0))) + 1) - 1; }

Interval bits(Op op, Type type, const Interval& a, const Interval& b) {
  const bool counted = b.within(0, is_integer64(type) ? 63 : 31);
  const double least_scale = counted ? std::exp2(b.low) : 1;
  const double most_scale = counted ? std::exp2(b.high) : kUnbounded;
  switch (op) {
    case Op::bit_and:
      if (a.low < 0 && b.low < 0) return Interval::any(type);
      return Interval::between(0, std::min(a.low < 0 ? kUnbounded : a.high, b.low < 0 ? kUnbounded : b.high));
    case Op::bit_or:
    case Op::bit_xor: {
      const double most = all_ones_over(std::max(a.magnitude(), b.magnitude()));
      return Interval::between(a.low < 0 || b.low < 0 ? -most - 1 : 0, most);
    }
    case Op::bit_not: return is_unsigned(type) ? Interval::any(type) : Interval::between(-a.high - 1, -a.low - 1);
    case Op::shl: return product(a, Interval::between(least_scale, most_scale));
    case Op::shr: return rounded_quotient(Op::floor, a, Interval::between(least_scale, most_scale));
    default: return Interval::between(0, is_integer64(type) ? 64 : 32);
  }
}

Interval logic(Op op, const Interval& a, const Interval& b) {
  switch (op) {
    case Op::bit_and: return Interval::between(std::min(a.low, b.low), std::min(a.high, b.high));
    case Op::bit_or: return Interval::between(std::max(a.low, b.low), std::max(a.high, b.high));
    case Op::bit_not: return Interval::between(1 - a.high, 1 - a.low);
    default: return Interval::any(Type::boolean);
  }
}

Interval comparison(Op op, const Interval& a, const Interval& b) {
  const auto possible = [&](bool outcome) {
    Interval left = a;
    Interval right = b;
    assume_comparison(op, outcome, left, right);
    return !left.empty() && !right.empty();
  };
  return Interval::between(possible(false) ? 0 : 1, possible(true) ? 1 : 0);
}

/// Of the finite results, as if no type set a limit.
Interval arithmetic(Op op, Type type, const Interval& a, const Interval& b) {
  switch (op) {
    case Op::add: return sum(a, b);
    case Op::sub: return sum(a, negation(b));
    case Op::mul: return product(a, b);
    case Op::div: {
      if (type == Type::number) return Interval::any(type);
      const Interval quotient = rounded_quotient(Op::trunc, a, b);
      return b.zero ? hull(quotient, Interval::between(0, 0)) : quotient;
    }
    case Op::rem: return remainder(a, b);
    case Op::neg: return negation(a);
    case Op::abs: {
      Interval result = clip(hull(a, negation(a)), 0, kUnbounded);
      if (a.low > 0 || a.high < 0) result.low = std::min(std::abs(a.low), std::abs(a.high));
      result.negative_zero = false;
      return a.zero ? result : without_zero(result);
    }
    case Op::min:
    case Op::max: return extremum(op, a, b);
    case Op::pow: return power(a, b);
    case Op::convert:
    case Op::floor:
    case Op::ceil:
    case Op::trunc:
    case Op::round: return a;
    case Op::wrap: return a.non_finite ? hull(a, Interval::between(0, 0)) : a;
    default: return is_integer(type) && op != Op::bitcast ? bits(op, type, a, b) : Interval::any(type);
  }
}

/// A side that may be NaN or infinite, if only by overflowing, says nothing about the other.
Interval narrow(Op op, bool outcome, Interval side, const Interval& other, bool is_left) {
  if (other.non_finite || side.fraction) return side;
  if (side.non_finite && other.magnitude() > 0x1p127) return side;
  const double gap = op == Op::lt ? 1 : 0;
  if (op != Op::eq)
    return is_left ? clip(side, -kUnbounded, other.high - gap) : clip(side, other.low + gap, kUnbounded);
  if (outcome) {
    side.non_finite = false;
    return clip(other.zero ? side : without_zero(side), other.low, other.high);
  }
  if (other.low != other.high || other.magnitude() >= kMaxWhole) return side;
  if (other.low == 0) return without_zero(side);
  return clip(side, side.low + (side.low == other.low ? 1 : 0), side.high - (side.high == other.low ? 1 : 0));
}

}  // namespace

Interval Interval::between(double low, double high) {
  return low <= high ? Interval{.low = low, .high = high, .zero = low <= 0 && 0 <= high} : Interval{};
}

Interval Interval::of(Bounds bounds) {
  constexpr auto kMost = static_cast<std::int64_t>(kMaxWhole);
  if (!Bounds{-kMost, kMost}.contains(bounds)) return any(Type::i64);
  return between(static_cast<double>(bounds.low), static_cast<double>(bounds.high));
}

Interval Interval::of(Constant constant) {
  if (constant.type == Type::u64 && constant.integer() < 0) return any(Type::u64);
  if (!is_float(constant.type)) return of(Bounds::exactly(constant.integer()));
  const double value = constant.real();
  if (constant.type != Type::number) return any(constant.type);
  if (!std::isfinite(value)) return {.non_finite = true};
  if (!is_whole(value)) return any(constant.type);
  Interval exact = between(value, value);
  exact.negative_zero = value == 0 && std::signbit(value);
  return exact;
}

Interval Interval::any(Type type) {
  if (type == Type::u64) return between(0, kUnbounded);
  if (!is_float(type) && type != Type::i64) return of(bounds_of(type));
  const bool real = is_float(type);
  return {-kUnbounded, kUnbounded, true, real, real, real};
}

double Interval::magnitude() const { return has_finite() ? std::max(-low, high) : 0; }

bool Interval::fits(Type integer_type) const {
  // The ends are doubles, so they say nothing sure about larger values.
  if (integer_type == Type::i64) return within(1 - kMaxWhole, kMaxWhole - 1);
  if (integer_type == Type::u64) return within(0, kMaxWhole - 1);
  const Bounds bounds = bounds_of(integer_type);
  return within(static_cast<double>(bounds.low), static_cast<double>(bounds.high));
}

std::optional<Type> Interval::narrow_type() const {
  if (fits(Type::i32)) return Type::i32;
  return fits(Type::u32) ? std::optional(Type::u32) : std::nullopt;
}

bool is_power_of_two(double value) {
  int exponent = 0;
  return std::abs(std::frexp(value, &exponent)) == 0.5;
}

Interval hull(Interval a, const Interval& b) {
  a.low = std::min(a.low, b.low);
  a.high = std::max(a.high, b.high);
  a.zero = a.zero || b.zero;
  a.negative_zero = a.negative_zero || b.negative_zero;
  a.non_finite = a.non_finite || b.non_finite;
  a.fraction = a.fraction || b.fraction;
  return a;
}

Interval clip(Interval interval, double low, double high) {
  if (interval.fraction) return interval;
  interval.low = std::max(interval.low, low);
  interval.high = std::min(interval.high, high);
  interval.zero = interval.zero && interval.low <= 0 && 0 <= interval.high;
  interval.negative_zero = interval.negative_zero && interval.zero;
  if (!interval.zero && interval.low == 0) interval.low = 1;
  if (!interval.zero && interval.high == 0) interval.high = -1;
  return interval.has_finite() ? interval : Interval{.non_finite = interval.non_finite};
}

Interval transfer(Op op, Type result, std::span<const Interval> operands) {
  if (std::ranges::any_of(operands, &Interval::empty)) return {};
  const Interval& a = operands.front();
  const Interval& b = operands.back();
  if (info(op).typing == Typing::compare) return comparison(op, a, b);
  if (result == Type::boolean) return logic(op, a, b);
  if (result == Type::f32 || result == Type::f64) return Interval::any(result);
  if (op == Op::sign) return {-1, 1, a.zero, a.negative_zero, a.non_finite, false};
  if (a.fraction || b.fraction) {
    Interval unknown = Interval::any(result);
    if (is_rounding(op)) unknown.fraction = false;
    return unknown;
  }

  Interval interval = arithmetic(op, result, a, b);
  if (result == Type::number) {
    // Past the largest double, all that is known is which way the values lie.
    if (interval.has_finite()) interval.low = std::min(interval.low, 0x1p64);
    if (interval.has_finite()) interval.high = std::max(interval.high, -0x1p64);
    interval.non_finite = interval.non_finite || a.non_finite || b.non_finite;
    return interval;
  }
  if (!interval.fits(result) || (op == Op::convert && a.non_finite)) return Interval::any(result);
  interval.negative_zero = interval.non_finite = false;
  return interval;
}

Interval rounded_quotient(Op rounding, const Interval& dividend, const Interval& divisor) {
  Interval result;
  for (const Interval& side : {clip(divisor, 1, kUnbounded), clip(divisor, -kUnbounded, -1)}) {
    if (!side.has_finite() || !dividend.has_finite()) continue;
    const auto over = [&](double a, double b) {
      // Only the sign of a quotient by an unbounded divisor is known.
      const double exact = std::isinf(b) && a != 0 ? std::copysign(0.5, a * b) : a / b;
      const Constant quotient = Constant::of(Type::f64, exact);
      return evaluate(rounding, Type::f64, {&quotient, 1}).real();
    };
    result = hull(result, spanning({over(dividend.low, side.low), over(dividend.low, side.high),
                                    over(dividend.high, side.low), over(dividend.high, side.high)}));
  }
  if (divisor.non_finite) result = hull(result, Interval::between(0, 0));
  result.negative_zero = result.zero && (may_be_signed(divisor) || divisor.non_finite || dividend.negative_zero ||
                                         (dividend.low < 0 && rounding != Op::floor));
  result.non_finite = dividend.non_finite || divisor.non_finite || divisor.zero;
  return result;
}

std::optional<Interval> rounded_root(Op function, const Interval& operand) {
  const bool logarithm = function == Op::log || function == Op::log2 || function == Op::log10;
  if (operand.fraction || (!logarithm && function != Op::sqrt)) return std::nullopt;
  const Constant most = Constant::of(Type::f64, std::clamp(operand.high, 1.0, std::numeric_limits<double>::max()));
  Interval result = Interval::between(0, std::floor(evaluate(function, Type::f64, {&most, 1}).real()) + 1);
  result.negative_zero = operand.negative_zero;
  result.non_finite = operand.non_finite || operand.low < 0 || std::isinf(operand.high) || (logarithm && operand.zero);
  return result;
}

Interval operands_for(Op op, const Interval& result, const Interval& other, bool is_left) {
  const Interval all = Interval::between(-kUnbounded, kUnbounded);
  // Larger numbers may have been rounded on the way.
  if (result.fraction || !result.has_finite() || other.non_finite || !other.has_finite() || !other.fits(Type::i64))
    return all;
  const auto sure = [](double end) { return std::abs(end) < kMaxWhole / 2 ? end : std::copysign(kUnbounded, end); };
  const Interval bounds =
      Interval::between(std::min(sure(result.low), kMaxWhole / 2), std::max(sure(result.high), -kMaxWhole / 2));
  if (op == Op::add) return sum(bounds, negation(other));
  if (op == Op::sub) return is_left ? sum(bounds, other) : sum(other, negation(bounds));
  if (op != Op::mul || other.zero) return all;
  return hull(rounded_quotient(Op::floor, bounds, other), rounded_quotient(Op::ceil, bounds, other));
}

Interval roots_of(const Interval& squares) {
  const double most =
      squares.within(0, kMaxWhole) && squares.has_finite() ? std::floor(std::sqrt(squares.high)) : kUnbounded;
  return Interval::between(-most, most);
}

void assume_comparison(Op op, bool outcome, Interval& left, Interval& right) {
  if (op == Op::ne) return assume_comparison(Op::eq, !outcome, left, right);
  if (op != Op::eq && !outcome) return assume_comparison(op == Op::lt ? Op::le : Op::lt, true, right, left);
  const Interval narrowed = narrow(op, outcome, left, right, true);
  right = narrow(op, outcome, right, left, false);
  left = narrowed;
}

}  // namespace polykern::ir
