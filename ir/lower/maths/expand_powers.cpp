// Writes out `pow`, `cbrt`, `hypot`, `log2` and `log10`, with JavaScript's special cases and the results that must be
// exact. In f32 they rest on `exp` and `log`; no GPU has those in f64, so there they are written out too. A constant
// exponent folds most of `pow` away.
//
//   %1 = pow %0, 3.0      =>      %1 = mul %0, (mul %0, %0)
#include "ir/lower/maths/passes.hpp"

#include <numbers>

#include "ir/lower/maths/formulas.hpp"

namespace polykern::ir {
namespace {

/// A number as the sum of two floats, for about twice the precision.
struct TwoFloats {
  Term high;
  Term low;
};

/// For `|large| >= |small|`, or a `large` of zero.
TwoFloats exact_sum(Term large, Term small) {
  const Term sum = large + small;
  return {sum, small - (sum - large)};
}

TwoFloats times(TwoFloats a, Term b) {
  const Term product = a.high * b;
  return {product, a.low * b - residual(product, a.high, b)};
}

/// A constant to twice a double's precision.
struct Factor {
  double high;
  double low;
};

constexpr Factor kLog2OfE{std::numbers::log2e, 0x1.777d0ffda0d24p-56};
constexpr Factor kLogOf2{std::numbers::ln2, 0x1.abc9e3b39803fp-56};
constexpr Factor kLog10Of2{0x1.34413509f79ffp-2, -0x1.9dc1da994fd21p-59};

TwoFloats times(TwoFloats a, Factor b) {
  const double high = Constant::of(a.high.type(), b.high).real();
  const TwoFloats product = times(a, a.high.like(high));
  return {product.high, multiply_add(a.high, a.high.like(b.high - high + b.low), product.low)};
}

/// Whether `wide_log2` takes it.
Term has_wide_log(Term x) { return x.type() == Type::f32 ? is_positive_normal(x) : (x > 0) & (x < kInfinity); }

/// An f32, with 0 in place of a subnormal one.
Term flushed(Term x) { return select(abs(x) < 0x1p-126, 0, x); }

/// The logarithm of any other number. A subnormal f32 counts as zero.
Term edge_log(Term x) {
  return select((x.type() == Type::f32 ? flushed(x) : x) < 0, kNaN, select(x < 1, -kInfinity, x));
}

/// It sums the series of 2 atanh((m - 1) / (m + 1)) for the significand m nearest to 1.
TwoFloats wide_log2(Term x) {
  const int fraction_bits = precision_of(x.type()) - 1;
  const Term subnormal = x.type() == Type::f32 ? x.with(x.builder->boolean(false)) : x < 0x1p-1022;
  const Term bits = bits_of(select(subnormal, x * 0x1p64, x));
  const Term field = (bits - bits_of(x.like(std::numbers::sqrt2 / 2))) >> fraction_bits;
  const Term significand = from_bits(bits - (field << fraction_bits));
  const Term exponent = field.to(Type::i32) - select(subnormal, x.with(x.builder->i32(64)), 0);
  const Term numerator = significand - 1;
  const TwoFloats denominator = exact_sum(x.like(2), numerator);
  const Term inverse = 1 / denominator.high;
  const Term ratio = numerator * inverse;
  const Term ratio_error = (residual(numerator, ratio, denominator.high) - ratio * denominator.low) * inverse;
  const Term square = ratio * ratio;
  const Term tail = ratio * square * series(square, by_width(x, 5, 11), [](int k) { return 1. / (2 * k + 3); });
  const TwoFloats fraction =
      times(exact_sum(ratio, multiply_add(ratio_error, 1 + square, tail)), Factor{2 * kLog2OfE.high, 2 * kLog2OfE.low});
  const TwoFloats sum = exact_sum(exponent.to(x.type()), fraction.high);
  return {sum.high, sum.low + fraction.low};
}

/// To the base in which the logarithm of 2 is `of_two`.
Term logarithm(Term x, Factor of_two) {
  const TwoFloats scaled = times(wide_log2(x), of_two);
  return select(has_wide_log(x), scaled.high + scaled.low, edge_log(x) * (of_two.high * std::numbers::log2e));
}

Term wide_exp2(TwoFloats x) {
  const Rounded exponent = nearest_whole(x.high);
  const Term rest = (x.high - exponent.whole + x.low) * std::numbers::ln2;
  const Term fraction = rest.type() == Type::f32 ? rest.apply(Op::exp) : series(rest, 14, inverse_factorial);
  // In two steps, so that the multiplication is what overflows or underflows.
  const Term half = exponent.integer >> 1;
  const Term value = fraction * power_of_two(half) * power_of_two(exponent.integer - half);
  const double beyond = by_width(value, 200, 1100);
  return select(x.high > beyond, kInfinity, select(x.high < -beyond, 0, value));
}

Term natural_exp(Term x) {
  return x.type() == Type::f32 ? x.apply(Op::exp) : wide_exp2(times({x, x.like(0)}, kLog2OfE));
}

Term natural_log(Term x) { return x.type() == Type::f32 ? x.apply(Op::log) : logarithm(x, kLogOf2); }

Term is_whole(Term x) { return equal(x.apply(Op::floor), x); }

/// The type holds no higher power of an odd number but 1, and powers of two come out exact by way of the logarithm.
unsigned longest_product(Term x) { return by_width(x, 15U, 63U); }

Term repeated_product(Term base, Term count) {
  Term product = base.like(1);
  for (unsigned bit = 1; bit <= longest_product(base); bit *= 2) {
    product = select(equal(count & bit, 0), product, product * base);
    base = base * base;
  }
  return product;
}

Term power_by_logarithm(Term x, Term y) {
  const Term size = abs(x);
  const Term normal = has_wide_log(size);
  const TwoFloats log = wide_log2(size);
  const TwoFloats any_log{select(normal, log.high, edge_log(size) * std::numbers::log2e), select(normal, log.low, 0)};
  const Term magnitude = select(equal(y, 0.5), size.apply(Op::sqrt), wide_exp2(times(any_log, y)));
  const Term of_negative = select((x < 0) & (x > -kInfinity), kNaN, magnitude);
  return select(is_whole(y), select(is_whole(y * 0.5), magnitude, signed_like(magnitude, x)), of_negative);
}

Term power(Term x, Term exponent) {
  // NVIDIA's Vulkan compares a subnormal number as it is, but multiplies by it as by 0, which makes NaN of an infinity.
  const Term y = x.type() == Type::f32 ? flushed(exponent) : exponent;
  const Term product = repeated_product(x, nearest_whole(abs(y)).integer);
  const Term general = power_by_logarithm(x, y);
  // A product that left the range may have an inverse that is within it.
  const Term inverse = select(is_positive_normal(abs(product)), 1 / product, general);
  return select(is_whole(y) & (abs(y) <= longest_product(y)), select(y < 0, inverse, product), general);
}

Term cube_root(Term x) {
  const Term size = abs(x);
  const Term first = natural_exp(natural_log(size) * (1. / 3));
  const Term second = first - (first - size / (first * first)) * (1. / 3);
  // The root of a cube that the type holds has a third of its bits, so rounding to half of them finds it.
  const double place = by_width(x, 0x1p12, 0x1p26);
  const Term tidy = from_bits((bits_of(second) + place / 2) & -place);
  const Term root = select(equal(tidy * tidy * tidy, size), tidy, second);
  return select(is_positive_normal(first), signed_like(root, x), x);
}

Term hypotenuse(Term x, Term y) {
  const Term size = abs(x) + abs(y);
  const double huge = by_width(x, 0x1p50, 0x1p400);
  const double scale = by_width(x, 0x1p80, 0x1p600);
  const auto by_size = [&](double if_huge) {
    return select(size > huge, if_huge, select(size < 1 / huge, x.like(1 / if_huge), 1));
  };
  const Term a = x * by_size(1 / scale);
  const Term b = y * by_size(1 / scale);
  const Term length = multiply_add(a, a, b * b).apply(Op::sqrt) * by_size(scale);
  return select(equal(abs(x), kInfinity) | equal(abs(y), kInfinity), kInfinity, length);
}

std::optional<Term> power_or_logarithm(const Instruction& instruction, const std::vector<Term>& x) {
  switch (instruction.op) {
    case Op::pow: return power(x[0], x[1]);
    case Op::cbrt: return cube_root(x[0]);
    case Op::hypot: return hypotenuse(x[0], x[1]);
    case Op::exp: return natural_exp(x[0]);
    case Op::log: return natural_log(x[0]);
    case Op::log2: return logarithm(x[0], {1, 0});
    case Op::log10: return logarithm(x[0], kLog10Of2);
    default: return std::nullopt;
  }
}

}  // namespace

Kernel expand_powers(const Kernel& kernel, Fma fma, Type type) {
  return expand(kernel, fma, only(type, power_or_logarithm));
}

}  // namespace polykern::ir
