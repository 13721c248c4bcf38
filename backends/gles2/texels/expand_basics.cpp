// Writes out what the shared expansions leave to the driver, or do with bits that are costly here: `min` and `max` of
// two variables, and `exp` and `log` where the driver's are not good enough.
//
//   %2 = max %0, %1      =>      %2 = select (lt %0, %1), %1, (select (lt %1, %0), %0, (what a tie gives))
#include "backends/gles2/texels/passes.hpp"

#include <numbers>

#include "ir/lower/maths/formulas.hpp"

namespace polykern::gles2::texels {

using namespace ir;

namespace {

/// They sum to log(2). The first has 9 bits, so its product with an exponent is exact.
constexpr double kLogTwoHigh = 355.0 / 512;
constexpr double kLogTwoLow = std::numbers::ln2 - kLogTwoHigh;

Term extreme(Op op, Term a, Term b) {
  const bool least = op == Op::min;
  // A sum keeps a NaN, and of two zeros prefers +0.
  const Term tie = select(equal(a, b) & unequal(a, 0), a, least ? -(-a - b) : a + b);
  return select(a < b, least ? a : b, select(b < a, least ? b : a, tie));
}

Term exponential(Term x) {
  const Rounded exponent = nearest_whole(x * std::numbers::log2e);
  const Term rest = x - exponent.whole * kLogTwoHigh - exponent.whole * kLogTwoLow;
  const Term series = polynomial(rest, {1, 1, 1. / 2, 1. / 6, 1. / 24, 1. / 120, 1. / 720, 1. / 5040});
  const Term half = exponent.integer >> 1;
  const Term value = series * power_of_two(half) * power_of_two(exponent.integer - half);
  return select(x > 100, kInfinity, select(x < -100, 0, value));
}

/// Sums the series of 2 atanh((m - 1) / (m + 1)) for the significand m nearest to 1.
Term logarithm(Term x) {
  const Term exponent = (bits_of(x) - bits_of(x.like(std::numbers::sqrt2 / 2))) >> 23;
  const Term significand = from_bits(bits_of(x) - (exponent << 23));
  const Term ratio = (significand - 1) / (significand + 1);
  const Term series = ratio * polynomial(ratio * ratio, {2, 2. / 3, 2. / 5, 2. / 7, 2. / 9});
  const Term value = exponent.to(Type::f32) * std::numbers::ln2 + series;
  return select(is_positive_normal(x), value, select(abs(x) < 0x1p-126, -kInfinity, select(x > 0, x, kNaN)));
}

}  // namespace

Kernel expand_basics(const Kernel& kernel, const DriverTraits& driver) {
  const auto rule = [&](const Instruction& instruction, const std::vector<Term>& x) -> std::optional<Term> {
    const Op op = instruction.op;
    if (instruction.result.type != Type::f32) return std::nullopt;
    if ((op == Op::min || op == Op::max) && !x[0].known() && !x[1].known()) return extreme(op, x[0], x[1]);
    if (op == Op::exp && !driver.accurate_exp_log) return exponential(x[0]);
    if (op == Op::log && !driver.accurate_exp_log) return logarithm(x[0]);
    return std::nullopt;
  };
  return expand(kernel, Fma::absent, rule);
}

}  // namespace polykern::gles2::texels
