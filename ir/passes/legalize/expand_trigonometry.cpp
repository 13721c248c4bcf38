#include "ir/passes/legalize/expand_trigonometry.hpp"

#include <array>
#include <numbers>

#include "ir/passes/legalize/formulas.hpp"

namespace polykern::ir {
namespace {

constexpr double kPi = std::numbers::pi;

/// They sum to pi/2. All but the last have 11 bits, so their products with a count of up to 2^13 are exact.
constexpr std::array kQuarterTurn{0x1.92p0, 0x1.fb4p-12, 0x1.444p-24, 0x1.68c234p-39};

/// An angle as a number of quarter turns, and the sine and cosine of what is left.
struct Reduced {
  Term quarters;
  Term sine;
  Term cosine;
};

Reduced reduce(Term angle) {
  const Rounded quarters = nearest_whole(angle * (2 / kPi));
  Term rest = angle;
  for (const double part : kQuarterTurn) rest = multiply_add(quarters.whole, angle.like(-part), rest);
  // Far beyond the promised range the reduction fails, and the series must still stay between -1 and 1.
  rest = select(abs(rest) > 1, 0, rest);
  const Term square = rest * rest;
  return {quarters.integer, rest * polynomial(square, {1, -1. / 6, 1. / 120, -1. / 5040, 1. / 362880}),
          polynomial(square, {1, -1. / 2, 1. / 24, -1. / 720, 1. / 40320, -1. / 3628800})};
}

Term sine(Term angle, int quarters_ahead) {
  const Reduced reduced = reduce(angle);
  const Term quarters = reduced.quarters + quarters_ahead;
  const Term value = select(equal(quarters & 1, 0), reduced.sine, reduced.cosine);
  return select(equal(quarters & 2, 0), value, -value);
}

Term tangent(Term angle) {
  const Reduced reduced = reduce(angle);
  const Term even = equal(reduced.quarters & 1, 0);
  return select(even, reduced.sine, -reduced.cosine) / select(even, reduced.cosine, reduced.sine);
}

/// For a ratio from 0 to 1.
Term arctangent_of_fraction(Term ratio) {
  const Term upper = ratio > std::numbers::sqrt2 - 1;
  const Term near = select(upper, (ratio - 1) / (ratio + 1), ratio);
  const Term series =
      polynomial(near * near, {1, -1. / 3, 1. / 5, -1. / 7, 1. / 9, -1. / 11, 1. / 13, -1. / 15, 1. / 17});
  return multiply_add(near, series, select(upper, ratio.like(kPi / 4), 0));
}

Term arctangent(Term y, Term x) {
  const Term rise = abs(y);
  const Term run = abs(x);
  const Term steep = rise > run;
  // Two zeros or two infinities have no quotient, but they have an angle.
  const Term ratio =
      select(equal(rise, run), select(run > 0, x.like(1), 0), select(steep, run, rise) / select(steep, rise, run));
  const Term in_octant = arctangent_of_fraction(ratio);
  const Term in_quadrant = select(steep, kPi / 2 - in_octant, in_octant);
  return signed_like(select(has_sign_bit(x), kPi - in_quadrant, in_quadrant), y);
}

Term other_leg(Term x) { return ((1 - x) * (1 + x)).apply(Op::sqrt); }

std::optional<Term> rule(const Instruction& instruction, const std::vector<Term>& x) {
  if (instruction.result.type != Type::f32) return std::nullopt;
  switch (instruction.op) {
    case Op::sin: return sine(x[0], 0);
    case Op::cos: return sine(x[0], 1);
    case Op::tan: return tangent(x[0]);
    case Op::asin: return arctangent(x[0], other_leg(x[0]));
    case Op::acos: return arctangent(other_leg(x[0]), x[0]);
    case Op::atan: return arctangent(x[0], x[0].like(1));
    case Op::atan2: return arctangent(x[0], x[1]);
    default: return std::nullopt;
  }
}

}  // namespace

Kernel expand_trigonometry(const Kernel& kernel, Fma fma) { return expand(kernel, fma, rule); }

}  // namespace polykern::ir
