#include "ir/lower/maths/formulas.hpp"

#include <cmath>
#include <iterator>
#include <numbers>
#include <utility>

namespace polykern::ir {
namespace {

/// Two parts that sum to `x`, each so short that a product of parts is exact.
std::pair<Term, Term> halves(Term x) {
  const Term high = from_bits(bits_of(x) & -std::ldexp(1, (precision_of(x.type()) + 1) / 2));
  return {high, x - high};
}

}  // namespace

int precision_of(Type type) {
  return type == Type::f32 ? std::numeric_limits<float>::digits : std::numeric_limits<double>::digits;
}

Term bits_of(Term x) { return x.reinterpreted(x.type() == Type::f32 ? Type::i32 : Type::i64); }

Term from_bits(Term bits) { return bits.reinterpreted(bits.type() == Type::i64 ? Type::f64 : Type::f32); }

Term has_sign_bit(Term x) { return bits_of(x) < 0; }

Term signed_like(Term magnitude, Term source) {
  const Term sign = bits_of(source) & bits_of(source.like(-0.0));
  return from_bits(binary(Op::bit_xor, bits_of(magnitude), sign));
}

Term power_of_two(Term exponent) {
  return from_bits(exponent.type() == Type::i64 ? (exponent + 1023) << 52 : (exponent + 127) << 23);
}

Term is_positive_normal(Term x) { return (x >= (x.type() == Type::f32 ? 0x1p-126 : 0x1p-1022)) & (x < kInfinity); }

Term multiply_add(Term a, Term b, Term c) {
  if (a.fma == Fma::absent) return a * b + c;
  return a.with(a.builder->apply(Op::fma, {a.value, b.value, c.value}));
}

Term polynomial(Term x, std::initializer_list<double> coefficients) {
  auto next = std::rbegin(coefficients);
  Term sum = x.like(*next);
  while (++next != std::rend(coefficients)) sum = multiply_add(sum, x, x.like(*next));
  return sum;
}

Term series(Term x, int terms, double (*coefficient)(int k)) {
  Term sum = x.like(coefficient(terms - 1));
  for (int k = terms - 2; k >= 0; --k) sum = multiply_add(sum, x, x.like(coefficient(k)));
  return sum;
}

double inverse_factorial(int n) {
  double factorial = 1;
  for (; n > 1; --n) factorial *= n;
  return 1 / factorial;
}

// It is that of 2 atanh((m - 1) / (m + 1)), for the significand m nearest to 1.
Term log_by_series(Term x) {
  const Term doublings = (bits_of(x) - bits_of(x.like(std::numbers::sqrt2 / 2))) >> 23;
  const Term near_one = from_bits(bits_of(x) - (doublings << 23));
  const Term ratio = (near_one - 1) / (near_one + 1);
  const Term sum = ratio * polynomial(ratio * ratio, {2, 2. / 3, 2. / 5, 2. / 7, 2. / 9});
  const Term ordinary = multiply_add(doublings.to(Type::f32), x.like(std::numbers::ln2), sum);
  const Term special = select(x < 0, kNaN, select(x < 1, -kInfinity, x));
  return select(is_positive_normal(x), ordinary, special);
}

Term residual(Term a, Term b, Term c) {
  if (a.fma == Fma::fused) return multiply_add(-b, c, a);
  const auto [b_high, b_low] = halves(b);
  const auto [c_high, c_low] = halves(c);
  return a - b_high * c_high - b_high * c_low - b_low * c_high - b_low * c_low;
}

Rounded nearest_whole(Term x) {
  // At this size neighbouring floats are 1 apart, so the addition rounds and leaves the integer in the low bits.
  const Term shift = x.like(by_width(x, 0x1.8p23, 0x1.8p52));
  const Term shifted = x + shift;
  return {shifted - shift, bits_of(shifted) - bits_of(shift)};
}

Rule only(Type type, Rule rule) {
  return [type, rule = std::move(rule)](const Instruction& instruction, const std::vector<Term>& x) {
    return instruction.result.type == type ? rule(instruction, x) : std::nullopt;
  };
}

}  // namespace polykern::ir
