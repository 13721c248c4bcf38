// Writes the hyperbolic functions, their inverses, `expm1` and `log1p` in terms of `exp` and `log`, without
// overflowing early or cancelling near zero.
//
//   %1 = tanh %0      =>      %2 = expm1 (2 * %0)
//                             %1 = select (%0 is large), 1, %2 / (%2 + 2)
#include "ir/lower/maths/passes.hpp"

#include <numbers>

#include "ir/lower/maths/formulas.hpp"

namespace polykern::ir {
namespace {

Term exp_minus_one(Term x) {
  const Term near_zero = x * series(x, by_width(x, 8, 15), [](int k) { return inverse_factorial(k + 1); });
  return select(abs(x) < 0.5, near_zero, x.apply(Op::exp) - 1);
}

Term log_of_one_plus(Term x) {
  const Term ratio = x / (2 + x);
  const Term near_zero = ratio * series(ratio * ratio, by_width(x, 6, 13), [](int k) { return 2. / (2 * k + 1); });
  return select(abs(x) < 0.4, near_zero, (1 + x).apply(Op::log));
}

/// Half of e^|x|, which is finite a little further than e^|x| is.
Term half_exp(Term x) {
  const Term large = abs(x) > 80;
  return select(large, abs(x) - 1, abs(x)).apply(Op::exp) * select(large, x.like(std::numbers::e / 2), 0.5);
}

Term hyperbolic_sine(Term x) {
  const Term half = half_exp(x);
  const Term near_zero = x * series(x * x, by_width(x, 5, 9), [](int k) { return inverse_factorial(2 * k + 1); });
  return select(abs(x) < 1, near_zero, signed_like(half - 0.25 / half, x));
}

Term hyperbolic_cosine(Term x) {
  const Term half = half_exp(x);
  return half + 0.25 / half;
}

Term hyperbolic_tangent(Term x) {
  const Term grown = exp_minus_one(2 * abs(x));
  return signed_like(select(abs(x) > by_width(x, 10, 20), 1, grown / (grown + 2)), x);
}

/// Both inverses tend to log(2x), which stands in for `near` before a square could overflow.
Term or_log_of_double(Term x, Term near) {
  return select(x > by_width(x, 0x1p24, 0x1p53), x.apply(Op::log) + std::numbers::ln2, near);
}

Term inverse_sine(Term x) {
  const Term size = abs(x);
  const Term square = x * x;
  return signed_like(or_log_of_double(size, log_of_one_plus(size + square / (1 + (1 + square).apply(Op::sqrt)))), x);
}

Term inverse_cosine(Term x) {
  const Term excess = x - 1;
  return select(x < 1, kNaN, or_log_of_double(x, log_of_one_plus(excess + (excess * (x + 1)).apply(Op::sqrt))));
}

Term inverse_tangent(Term x) { return signed_like(0.5 * log_of_one_plus(2 * (abs(x) / (1 - abs(x)))), x); }

std::optional<Term> hyperbolic_function(const Instruction& instruction, const std::vector<Term>& x) {
  switch (instruction.op) {
    case Op::expm1: return exp_minus_one(x[0]);
    case Op::log1p: return log_of_one_plus(x[0]);
    case Op::sinh: return hyperbolic_sine(x[0]);
    case Op::cosh: return hyperbolic_cosine(x[0]);
    case Op::tanh: return hyperbolic_tangent(x[0]);
    case Op::asinh: return inverse_sine(x[0]);
    case Op::acosh: return inverse_cosine(x[0]);
    case Op::atanh: return inverse_tangent(x[0]);
    default: return std::nullopt;
  }
}

}  // namespace

Kernel expand_hyperbolics(const Kernel& kernel, Fma fma, Type type) {
  return expand(kernel, fma, only(type, hyperbolic_function));
}

}  // namespace polykern::ir
