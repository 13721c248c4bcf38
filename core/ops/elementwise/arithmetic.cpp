// Sums, products, quotients and powers. Those of integers are exact, or else an error.
#include <polykern/operations/elementwise.hpp>

#include <cmath>

#include "core/ops/common/operands.hpp"
#include "core/ops/elementwise/formula.hpp"
#include "ir/lower/maths/formulas.hpp"

namespace polykern {
namespace core::ops {
namespace {

using ir::Op;

constexpr std::string_view kOverflow = "a result does not fit {}; convert an operand to a wider type with astype";

int bits_in(Term x) { return static_cast<int>(8 * size_of(x.type())); }

/// Requires that an integer has not wrapped, given an f32 near its true value. Wrapping moves it by its type's span.
Term near(const Operands& x, Term value, Term estimate) {
  x.require(abs(estimate - value.to(Type::f32)) < std::ldexp(1, bits_in(value) - 1));
  return value;
}

/// A sum, a difference or a product.
Term exactly(const Operands& x, Op op, Term a, Term b) {
  const Term value = binary(op, a, b);
  if (x.are_real()) return value;
  if (bits_in(value) == 64) return near(x, value, binary(op, a.to(Type::f32), b.to(Type::f32)));
  // In this form the range analysis can remove the check, as it does for bytes.
  const Type wide = op == Op::mul && is_unsigned(a.type()) ? Type::u64 : Type::i64;
  const Term whole = binary(op, a.to(wide), b.to(wide));
  const WholeRange room = whole_range(x.types.common);
  x.require((whole >= static_cast<double>(room.low)) & (whole <= static_cast<double>(room.high)));
  return value;
}

template <Op Operation>
Term exact(const Operands& x) {
  return exactly(x, Operation, x[0], x[1]);
}

Term negated(const Operands& x) { return x.are_real() ? -x[0] : exactly(x, Op::sub, x[0].like(0), x[0]); }

Term magnitude(const Operands& x) {
  if (is_unsigned(x[0].type())) return x[0];
  if (!x.are_real()) x.require(x[0] > -std::ldexp(1, bits_in(x[0]) - 1));
  return abs(x[0]);
}

/// Whether the quotient that is cut toward zero lies above the true one.
Term was_cut_upward(Term rest, Term divisor) { return unequal(rest, 0) & ((rest < 0) ^ (divisor < 0)); }

Term floored_quotient(const Operands& x) {
  const Term a = x[0];
  const Term b = x[1];
  const Term correction = select(was_cut_upward(a % b, b), a.like(1), 0);
  if (!x.are_real()) {
    x.require(unequal(b, 0));
    if (!is_unsigned(a.type())) x.require(unequal(b, -1) | (a > -std::ldexp(1, bits_in(a) - 1)));
    return (a / b) - correction;
  }
  // Rounding down `a / b` would be wrong where the division has rounded up to a whole number.
  const Term whole = (((a - (a % b)) / b) - correction).apply(Op::round);
  return select(equal(b, 0), a / b, ir::signed_like(abs(whole), a / b));
}

Term floored_remainder(const Operands& x) {
  const Term b = x[1];
  const Term rest = x[0] % b;
  const Term result = select(was_cut_upward(rest, b), rest + b, rest);
  if (x.are_real()) return ir::signed_like(abs(result), b);
  x.require(unequal(b, 0));
  return result;
}

Term power(const Operands& x) {
  Term base = x[0];
  const Term exponent = x[1];
  if (x.are_real()) {
    // JavaScript, whose rules the IR has, gives NaN for these.
    const Term is_one = equal(base, 1) | (equal(base, -1) & equal(abs(exponent), ir::kInfinity));
    return select(is_one, 1, binary(Op::pow, base, exponent));
  }
  x.require(exponent >= 0);
  // Beyond 64 only the powers of -1, 0 and 1 fit, and for those it matters only whether the exponent is odd.
  const Term bits = select(exponent > 64, (exponent & 1) + 64, exponent).to(Type::i32);
  Term value = base.like(1);
  Term estimate = value.to(Type::f32);
  Term base_estimate = base.to(Type::f32);
  for (int bit = 1; bit <= 64; bit *= 2) {
    value = select(unequal(bits & bit, 0), value * base, value);
    estimate = select(unequal(bits & bit, 0), estimate * base_estimate, estimate);
    base = base * base;
    base_estimate = base_estimate * base_estimate;
  }
  return near(x, value, estimate);
}

template <int Exponent>
Term fixed_power(const Operands& x) {
  Term value = x[0];
  for (int factor = 1; factor < Exponent; ++factor) value = exactly(x, Op::mul, value, x[0]);
  return value;
}

Term shifted_left(const Operands& x) {
  const Term value = x[0] << x[1];
  x.require((x[1] >= 0) & (equal(x[0], 0) | ((x[1] < bits_in(value)) & equal(value >> x[1], x[0]))));
  return value;
}

Term shifted_right(const Operands& x) {
  x.require(x[1] >= 0);
  const int last = bits_in(x[0]) - 1;
  return select(x[1] > last, (x[0] >> last) >> 1, x[0] >> x[1]);
}

constexpr Formula kAdd{as_widened, exact<Op::add>, kOverflow, "add"};
constexpr Formula kSubtract{as_widened, exact<Op::sub>, kOverflow, "subtract"};
constexpr Formula kMultiply{as_widened, exact<Op::mul>, kOverflow, "multiply"};
constexpr Formula kDivide{as_reals, binary<Op::div>, {}, "divide"};
constexpr Formula kRemainder{as_widened, floored_remainder, "a divisor is 0, which leaves no remainder in {}",
                             "remainder"};
constexpr Formula kShiftLeft{without_reals<as_widened>, shifted_left,
                             "a count is negative, or a result does not fit {}", "bitwise_left_shift"};
constexpr Formula kShiftRight{without_reals<as_widened>, shifted_right, "a count is negative", "bitwise_right_shift"};

}  // namespace
}  // namespace core::ops

using namespace core::ops;

Tensor add(const Argument& a, const Argument& b) { return evaluate(kAdd, {a, b}); }
Tensor subtract(const Argument& a, const Argument& b) { return evaluate(kSubtract, {a, b}); }
Tensor multiply(const Argument& a, const Argument& b) { return evaluate(kMultiply, {a, b}); }
Tensor divide(const Argument& a, const Argument& b) { return evaluate(kDivide, {a, b}); }
Tensor remainder(const Argument& a, const Argument& b) { return evaluate(kRemainder, {a, b}); }
Tensor bitwise_left_shift(const Argument& x, const Argument& count) { return evaluate(kShiftLeft, {x, count}); }
Tensor bitwise_right_shift(const Argument& x, const Argument& count) { return evaluate(kShiftRight, {x, count}); }

Tensor& operator+=(Tensor& x, const Argument& y) { return update(kAdd, x, y); }
Tensor& operator-=(Tensor& x, const Argument& y) { return update(kSubtract, x, y); }
Tensor& operator*=(Tensor& x, const Argument& y) { return update(kMultiply, x, y); }
Tensor& operator/=(Tensor& x, const Argument& y) { return update(kDivide, x, y); }
Tensor& operator%=(Tensor& x, const Argument& y) { return update(kRemainder, x, y); }
Tensor& operator<<=(Tensor& x, const Argument& y) { return update(kShiftLeft, x, y); }
Tensor& operator>>=(Tensor& x, const Argument& y) { return update(kShiftRight, x, y); }

Tensor floor_divide(const Argument& a, const Argument& b) {
  return evaluate({as_widened, floored_quotient, "a divisor is 0, or a result does not fit {}"}, {a, b});
}

Tensor pow(const Argument& base, const Argument& exponent) {
  // A number is not compiled into a kernel, and a square or a cube costs a tenth of any other power.
  const long double known = fixed_number(exponent);
  if (known == 2 || known == 3)
    return evaluate({as_widened, known == 2 ? fixed_power<2> : fixed_power<3>, kOverflow}, {base, exponent});
  return evaluate({as_widened, power, "an exponent is negative, or a result does not fit {}"}, {base, exponent});
}

Tensor negative(const Tensor& x) { return evaluate({as_widened, negated, kOverflow}, {x}); }
Tensor abs(const Tensor& x) { return evaluate({as_widened, magnitude, kOverflow}, {x}); }
Tensor square(const Tensor& x) { return evaluate({as_widened, fixed_power<2>, kOverflow}, {x}); }

}  // namespace polykern
