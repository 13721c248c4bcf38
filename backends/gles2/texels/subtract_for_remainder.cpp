// Writes out the exact float `rem` without taking floats apart, which would make it hundreds of instructions here.
// A constant divisor of few bits needs no loop, and a whole one mostly leaves it at once. Any other is doubled up to
// the dividend, and subtracted on the way back down.
//
//                                store $0, (%0 - floor (%0 / %1) * %1, if that is exact; else %0)
//   %2 = rem %0, %1      =>      for (...) { if (lt (load $0), %1) break; ... }
//                                %2 = load $0
#include "backends/gles2/texels/passes.hpp"

#include <bit>
#include <cfloat>
#include <cmath>

#include "ir/lower/maths/formulas.hpp"

namespace polykern::gles2::texels {

using namespace ir;

namespace {

/// Up through every exponent, and down again.
constexpr int kMostIterations = 512;
/// Makes up for the rounding of an inverse and of a product with it.
constexpr double kShrink = 1 - 0x1p-22;

/// The rest of `a` after a multiple of `b`, which is mostly the last. It is `a` where that would not be exact.
Term shortened(Term a, Term b) {
  const Term rest = a - (a * (1 / b)).apply(Op::floor) * b;
  const Term lifted = select(rest < 0, rest + b, rest);
  const Term exact = equal(b.apply(Op::floor), b) & (b <= a) & (a < 0x1p23) & (lifted >= 0);
  return select(exact, lifted, a);
}

/// For a finite `a` and a positive `b`; with any others it ends at once. A difference of two floats within a factor of
/// two of each other is exact.
Term subtracted(Term a, Term b, Term usable) {
  Builder& builder = *a.builder;
  const std::uint32_t rests = builder.add_slot({Type::f32});
  const std::uint32_t multiples = builder.add_slot({Type::f32});
  builder.store(rests, select(usable, a, -1).value);
  builder.store(multiples, b.value);
  builder.for_(builder.i32(0), builder.i32(kMostIterations), 1, [&](Value, Label label) {
    const Term rest = a.with(builder.load(rests));
    const Term multiple = a.with(builder.load(multiples));
    builder.if_((!(b <= rest)).value, [&] { builder.break_(label); });
    const Term grows = multiple * 2 <= rest;
    builder.store(rests, select(grows | (rest < multiple), rest, rest - multiple).value);
    builder.store(multiples, (multiple * select(grows, a.like(2), 0.5)).value);
  });
  return a.with(builder.load(rests));
}

/// The bits from the first one to the last.
int significant_bits(double divisor) {
  int exponent = 0;
  const auto significand = static_cast<std::uint32_t>(std::ldexp(std::frexp(divisor, &exponent), FLT_MANT_DIG));
  return FLT_MANT_DIG - std::countr_zero(significand);
}

/// For a constant of few bits, whose product with a short quotient is exact. Each step takes off that many bits of the
/// whole quotient, estimated from below.
Term in_steps(Term a, double b) {
  const int step = 21 - significant_bits(b);
  for (int scale = (FLT_MAX_EXP - 1 - std::ilogb(b)) / step * step; scale >= 0; scale -= step) {
    const double multiple = std::ldexp(b, scale);
    // The inverse of a huge multiple would be subnormal.
    const Term estimate = multiple > 0x1p100 ? a * 0x1p-32 * (kShrink * 0x1p32 / multiple) : a * (kShrink / multiple);
    a = a - estimate.apply(Op::floor) * multiple;
  }
  return select(a >= b, a - b, a);
}

Term rest_of(Term a, Term b, Term usable) {
  const double known = b.known().value_or(0);
  const bool is_short = known >= 0x1p-20 && known <= 0x1p100 && significant_bits(known) <= 12;
  if (!is_short) return subtracted(shortened(a, b), b, usable);
  return significant_bits(known) == 1 && known >= 1 ? a - (a / b).apply(Op::floor) * b : in_steps(a, known);
}

Term remainder(Term dividend, Term divisor) {
  const Term a = abs(dividend);
  const Term b = abs(divisor);
  const Term usable = (a < kInfinity) & (b >= FLT_MIN);
  return select(usable, signed_like(rest_of(a, b, usable), dividend), kNaN);
}

}  // namespace

Kernel subtract_for_remainder(const Kernel& kernel) {
  return expand(kernel, Fma::absent, [](const Instruction& instruction, const std::vector<Term>& x) {
    const bool applies = instruction.op == Op::rem && instruction.result.type == Type::f32;
    return applies ? std::optional(remainder(x[0], x[1])) : std::nullopt;
  });
}

}  // namespace polykern::gles2::texels
