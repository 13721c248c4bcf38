// For a target whose f32 `exp` and `log` are not good enough: sums their series.
//
//   %1 = exp %0      =>      %2 = %0 - nearest (%0 / log 2) * log 2
//                            %1 = (1 + %2 + %2^2/2 ...) * 2^that whole number
#include "ir/lower/maths/passes.hpp"

#include <numbers>

#include "ir/lower/maths/formulas.hpp"

namespace polykern::ir {
namespace {

/// They sum to log(2). The first has 9 bits, so its product with an exponent is exact.
constexpr double kLogTwoHigh = 355.0 / 512;
constexpr double kLogTwoLow = std::numbers::ln2 - kLogTwoHigh;

Term exp_by_series(Term x) {
  const Rounded exponent = nearest_whole(x * std::numbers::log2e);
  const Term rest = x - exponent.whole * kLogTwoHigh - exponent.whole * kLogTwoLow;
  const Term sum = polynomial(rest, {1, 1, 1. / 2, 1. / 6, 1. / 24, 1. / 120, 1. / 720, 1. / 5040});
  const Term half = exponent.integer >> 1;
  const Term value = sum * power_of_two(half) * power_of_two(exponent.integer - half);
  return select(x > 100, kInfinity, select(x < -100, 0, value));
}

std::optional<Term> by_series(const Instruction& instruction, const std::vector<Term>& x) {
  if (instruction.op == Op::exp) return exp_by_series(x[0]);
  if (instruction.op == Op::log) return log_by_series(x[0]);
  return std::nullopt;
}

}  // namespace

Kernel expand_exp_log(const Kernel& kernel, Fma fma) { return expand(kernel, fma, only(Type::f32, by_series)); }

}  // namespace polykern::ir
