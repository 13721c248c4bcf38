#include "ir/passes/legalize/expand_powers.hpp"

#include <cmath>
#include <numbers>

#include "ir/passes/legalize/formulas.hpp"

namespace polykern::ir {
namespace {

/// A number as the sum of two floats, for about twice the precision.
struct Wide {
  Term high;
  Term low;
};

/// For `|large| >= |small|`, or a `large` of zero.
Wide exact_sum(Term large, Term small) {
  const Term sum = large + small;
  return {sum, small - (sum - large)};
}

Wide times(Wide a, Term b) {
  const Term product = a.high * b;
  return {product, a.low * b - residual(product, a.high, b)};
}

Wide times(Wide a, double b) {
  const auto high = static_cast<float>(b);
  const Wide product = times(a, a.high.like(high));
  return {product.high, multiply_add(a.high, a.high.like(b - high), product.low)};
}

/// For a positive normal `x`. It sums the series of 2 atanh((m - 1) / (m + 1)) for the significand m nearest to 1.
Wide wide_log2(Term x) {
  const Term exponent = (bits_of(x) - bits_of(x.like(std::numbers::sqrt2 / 2))) >> 23;
  const Term significand = from_bits(bits_of(x) - (exponent << 23));
  const Term numerator = significand - 1;
  const Wide denominator = exact_sum(x.like(2), numerator);
  const Term inverse = 1 / denominator.high;
  const Term ratio = numerator * inverse;
  const Term ratio_error = (residual(numerator, ratio, denominator.high) - ratio * denominator.low) * inverse;
  const Term square = ratio * ratio;
  const Term tail = ratio * square * polynomial(square, {1. / 3, 1. / 5, 1. / 7, 1. / 9, 1. / 11});
  const Wide fraction = times(exact_sum(ratio, multiply_add(ratio_error, 1 + square, tail)), 2 * std::numbers::log2e);
  const Wide sum = exact_sum(exponent.to(Type::f32), fraction.high);
  return {sum.high, sum.low + fraction.low};
}

Term logarithm(Term x, double base) {
  const Wide scaled = times(wide_log2(x), 1 / std::log2(base));
  return select(is_positive_normal(x), scaled.high + scaled.low, x.apply(Op::log) * (1 / std::log(base)));
}

Term wide_exp2(Wide x) {
  const Rounded exponent = nearest_whole(x.high);
  const Term fraction = ((x.high - exponent.whole + x.low) * std::numbers::ln2).apply(Op::exp);
  // In two steps, so that the multiplication is what overflows or underflows.
  const Term half = exponent.integer >> 1;
  const Term value = fraction * power_of_two(half) * power_of_two(exponent.integer - half);
  return select(x.high > 200, kInfinity, select(x.high < -200, 0, value));
}

Term is_whole(Term x) { return equal(x.apply(Op::floor), x); }

/// Float32 holds no higher power of an odd number but 1, and powers of two come out exact by way of the logarithm.
constexpr unsigned kLongestProduct = 15;

Term repeated_product(Term base, Term count) {
  Term product = base.like(1);
  for (unsigned bit = 1; bit <= kLongestProduct; bit *= 2) {
    product = select(equal(count & bit, 0), product, product * base);
    base = base * base;
  }
  return product;
}

Term power_by_logarithm(Term x, Term y) {
  const Term size = abs(x);
  const Term normal = is_positive_normal(size);
  const Wide log = wide_log2(size);
  const Wide any_log{select(normal, log.high, size.apply(Op::log) * std::numbers::log2e), select(normal, log.low, 0)};
  const Term magnitude = select(equal(y, 0.5), size.apply(Op::sqrt), wide_exp2(times(any_log, y)));
  const Term of_negative = select((x < 0) & (x > -kInfinity), kNaN, magnitude);
  return select(is_whole(y), select(is_whole(y * 0.5), magnitude, signed_like(magnitude, x)), of_negative);
}

Term power(Term x, Term y) {
  const Term product = repeated_product(x, nearest_whole(abs(y)).integer);
  const Term general = power_by_logarithm(x, y);
  // A product that left the range may have an inverse that is within it.
  const Term inverse = select(is_positive_normal(abs(product)), 1 / product, general);
  return select(is_whole(y) & (abs(y) <= kLongestProduct), select(y < 0, inverse, product), general);
}

Term cube_root(Term x) {
  const Term size = abs(x);
  const Term first = (size.apply(Op::log) * (1. / 3)).apply(Op::exp);
  const Term second = first - (first - size / (first * first)) * (1. / 3);
  // The root of a cube that float32 holds has at most 8 bits, so rounding to 12 finds it.
  const Term tidy = from_bits((bits_of(second) + 0x800) & -0x1000);
  const Term root = select(equal(tidy * tidy * tidy, size), tidy, second);
  return select(is_positive_normal(first), signed_like(root, x), x);
}

Term hypotenuse(Term x, Term y) {
  const Term size = abs(x) + abs(y);
  const auto by_size = [&](double if_huge) {
    return select(size > 0x1p50, if_huge, select(size < 0x1p-50, x.like(1 / if_huge), 1));
  };
  const Term a = x * by_size(0x1p-80);
  const Term b = y * by_size(0x1p-80);
  const Term length = multiply_add(a, a, b * b).apply(Op::sqrt) * by_size(0x1p80);
  return select(equal(abs(x), kInfinity) | equal(abs(y), kInfinity), kInfinity, length);
}

std::optional<Term> rule(const Instruction& instruction, const std::vector<Term>& x) {
  if (instruction.result.type != Type::f32) return std::nullopt;
  switch (instruction.op) {
    case Op::pow: return power(x[0], x[1]);
    case Op::cbrt: return cube_root(x[0]);
    case Op::hypot: return hypotenuse(x[0], x[1]);
    case Op::log2: return logarithm(x[0], 2);
    case Op::log10: return logarithm(x[0], 10);
    default: return std::nullopt;
  }
}

}  // namespace

Kernel expand_powers(const Kernel& kernel, Fma fma) { return expand(kernel, fma, rule); }

}  // namespace polykern::ir
