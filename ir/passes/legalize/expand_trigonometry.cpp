#include "ir/passes/legalize/expand_trigonometry.hpp"

#include <numbers>

#include "ir/passes/legalize/formulas.hpp"
#include "ir/passes/legalize/reduce_angle.hpp"

namespace polykern::ir {
namespace {

constexpr double kPi = std::numbers::pi;

/// An angle as a number of quarter turns, and the sine and cosine of what is left.
struct Reduced {
  Term quarters;
  Term sine;
  Term cosine;
};

Reduced reduce(Term angle) {
  const auto [quarters, rest] = reduce_angle(angle);
  const Term square = rest * rest;
  const auto of_sine = [](int k) { return alternating(k) * inverse_factorial(2 * k + 1); };
  const auto of_cosine = [](int k) { return alternating(k) * inverse_factorial(2 * k); };
  return {quarters, rest * series(square, by_width(angle, 5, 9), of_sine),
          series(square, by_width(angle, 6, 9), of_cosine)};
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
  const Term factor = series(near * near, by_width(ratio, 9, 20), [](int k) { return alternating(k) / (2 * k + 1); });
  return multiply_add(near, factor, select(upper, ratio.like(kPi / 4), 0));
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

Kernel expand_trigonometry(const Kernel& kernel, Fma fma, Type type) { return expand(kernel, fma, only(type, rule)); }

}  // namespace polykern::ir
