// Writes out the exact float `rem`. A modest quotient takes one division; any other takes a long division of the
// significands, as integers. A divisor that is a power of two or a short whole constant needs no branch or loop.
//
//                                if (quotient is modest) store $0, (%0 - trunc (%0 / %1) * %1)
//   %2 = rem %0, %1      =>      else for (...) store $1, (rem (shl (load $1), 7), significand of %1) ...
//                                %2 = load $0
#include "ir/lower/maths/passes.hpp"

#include <cmath>

#include "ir/analysis/interval.hpp"
#include "ir/lower/maths/formulas.hpp"

namespace polykern::ir {
namespace {

/// A positive finite float as `significand * 2^exponent`, give or take a bias that is the same for all.
struct FloatParts {
  Term significand;
  Term exponent;
};

FloatParts parts_of(Term x) {
  const int fraction_bits = precision_of(x.type()) - 1;
  const Term bits = bits_of(x);
  const Term exponent = greater(bits >> fraction_bits, 1);
  return {bits - ((exponent - 1) << fraction_bits), exponent};
}

/// For finite `a >= b > 0`.
Term long_division(Term a, Term b) {
  Builder& builder = *a.builder;
  const bool single = a.type() == Type::f32;
  const int step = single ? 7 : 10;  // The bits that a signed integer has to spare above a significand.
  const FloatParts dividend = parts_of(a);
  const FloatParts divisor = parts_of(b);
  // The clamp changes nothing, but lets the ranges bound the loop.
  const Term gap = lesser((dividend.exponent - divisor.exponent).to(Type::i32), single ? 254 : 2046);

  const std::uint32_t rest = builder.add_slot({.type = dividend.significand.type()});
  builder.store(rest, (dividend.significand % divisor.significand).value);
  builder.for_(builder.i32(0), gap.value, step, [&](Value done, Label) {
    const Term current = a.with(builder.load(rest));
    const Term shift = lesser(gap - a.with(done), step).to(current.type());
    builder.store(rest, ((current << shift) % divisor.significand).value);
  });
  const int fraction_bits = precision_of(a.type()) - 1;
  const Term fraction = a.with(builder.load(rest)).to(a.type()) * std::ldexp(1, -fraction_bits);
  return fraction * from_bits(divisor.exponent << fraction_bits);
}

/// For an f32 `a >= 0` and a whole divisor of up to 15 bits. `a` is a number below 2^24 times a power of two, and the
/// remainders of the two multiply.
Term by_short_constant(Term a, std::uint32_t divisor) {
  const Term doublings = greater((bits_of(a) >> 23) - 150, 0);
  const Term scaled = a * power_of_two(-doublings);
  const Term whole = scaled.apply(Op::floor);
  Term power = doublings.like(1);
  std::uint32_t known_power = 1;
  for (int sixteens = 1; sixteens <= 6; ++sixteens) {
    known_power = (known_power << 16U) % divisor;
    power = select(doublings >= 16 * sixteens, known_power, power);
  }
  const auto reduced = [&](Term x) { return (x.to(Type::u32) % divisor).to(Type::i32); };
  const Term rest = reduced(reduced(reduced(whole) << (doublings & 15)) * power);
  return select(a < kInfinity, rest.to(Type::f32) + (scaled - whole), kNaN);
}

Term remainder(Term dividend, Term divisor) {
  const double size = std::abs(divisor.known().value_or(0));
  if (size >= 1 && size <= 0x1p64 && is_power_of_two(size)) {
    // Every step is exact, and an infinity leaves NaN.
    const Term a = abs(dividend);
    return signed_like(a - (a * (1 / size)).apply(Op::floor) * size, dividend);
  }
  if (divisor.type() == Type::f32 && size >= 1 && size <= 0x1p15 && size == std::floor(size)) {
    return signed_like(by_short_constant(abs(dividend), static_cast<std::uint32_t>(size)), dividend);
  }
  Builder& builder = *dividend.builder;
  const Term a = abs(dividend);
  const Term b = abs(divisor);
  // Up to here `residual` is exact, and the rounded quotient is the whole one or one more.
  const int precision = precision_of(a.type());
  const double modest = std::ldexp(1, a.fma == Fma::fused ? precision - 1 : precision / 2);
  const Term quotient = (a / b).apply(Op::trunc);

  const std::uint32_t result = builder.add_slot({.type = a.type()});
  const auto give = [&](Term value) { builder.store(result, value.value); };
  builder.if_(((quotient < modest) & (b > 0x1p-100) & (b < 0x1p100)).value,
              [&] {
                const Term rest = residual(a, quotient, b);
                give(select(rest < 0, rest + b, rest));
              },
              [&] {
                builder.if_(((a >= b) & (b > 0) & (a < kInfinity)).value, [&] { give(long_division(a, b)); },
                            [&] { give(select(a < b, a, kNaN)); });
              });
  return signed_like(a.with(builder.load(result)), dividend);
}

std::optional<Term> float_remainder(const Instruction& instruction, const std::vector<Term>& x) {
  if (instruction.op == Op::rem && is_float(instruction.result.type)) return remainder(x[0], x[1]);
  return std::nullopt;
}

}  // namespace

Kernel expand_remainder(const Kernel& kernel, Fma fma) { return expand(kernel, fma, float_remainder); }

}  // namespace polykern::ir
