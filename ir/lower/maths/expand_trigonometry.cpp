// Writes out the trigonometric functions and their inverses, as a reduction of the argument and a Taylor series.
// Vulkan promises `sin` only to 2^-11, and only between -pi and pi, and has none for f64.
//
//                            %2 = %0 - nearest (%0 * 2/pi) * pi/2
//   %1 = sin %0      =>      %1 = by quadrant, plus or minus (%2 - %2^3/6 ...) or (1 - %2^2/2 ...)
#include "ir/lower/maths/passes.hpp"

#include <algorithm>
#include <numbers>
#include <utility>

#include "ir/lower/maths/formulas.hpp"
#include "ir/lower/maths/reduce_angle.hpp"
#include "ir/rewriter.hpp"

namespace polykern::ir {
namespace {

constexpr double kPi = std::numbers::pi;

/// An angle as a number of quarter turns, and the sine and cosine of what is left.
struct Reduced {
  Term quarters;
  Term sine;
  Term cosine;
};

Reduced with_series(ReducedAngle angle) {
  const auto [quarters, rest] = angle;
  const Term square = rest * rest;
  const auto of_sine = [](int k) { return alternating(k) * inverse_factorial(2 * k + 1); };
  const auto of_cosine = [](int k) { return alternating(k) * inverse_factorial(2 * k); };
  return {quarters, rest * series(square, by_width(rest, 5, 9), of_sine),
          series(square, by_width(rest, 6, 9), of_cosine)};
}

Term sine(const Reduced& reduced, int quarters_ahead) {
  const Term quarters = reduced.quarters + quarters_ahead;
  const Term value = select(equal(quarters & 1, 0), reduced.sine, reduced.cosine);
  return select(equal(quarters & 2, 0), value, -value);
}

Term tangent(const Reduced& reduced) {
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

std::optional<Term> inverse_function(const Instruction& instruction, const std::vector<Term>& x) {
  switch (instruction.op) {
    case Op::asin: return arctangent(x[0], other_leg(x[0]));
    case Op::acos: return arctangent(other_leg(x[0]), x[0]);
    case Op::atan: return arctangent(x[0], x[0].like(1));
    case Op::atan2: return arctangent(x[0], x[1]);
    default: return std::nullopt;
  }
}

/// The functions of one angle share its reduction, which a builder would not see to, since it has a branch.
class PeriodicExpander : public Rewriter {
 public:
  PeriodicExpander(const Kernel& kernel, Fma fma, Type type, Angles angles)
      : Rewriter(kernel), fma_(fma), type_(type), angles_(angles) {}

 protected:
  void rewrite_region(const Region& region) override {
    const std::size_t outside = in_scope_.size();
    Rewriter::rewrite_region(region);
    in_scope_.resize(outside);
  }

  void rewrite(const Instruction& call) override {
    if (!is_periodic(call.op) || call.result.type != type_) return copy(call);
    const Reduced angle = reduced(mapped(call.operands[0]));
    replace(call.result, (call.op == Op::tan ? tangent(angle) : sine(angle, call.op == Op::cos ? 1 : 0)).value);
  }

 private:
  Reduced reduced(Value angle) {
    const auto known = std::ranges::find(in_scope_, angle, &std::pair<Value, Reduced>::first);
    if (known != in_scope_.end()) return known->second;
    const auto reduce = angles_ == Angles::any ? reduce_angle : reduce_modest_angle;
    return in_scope_.emplace_back(angle, with_series(reduce({&builder(), fma_, angle}))).second;
  }

  Fma fma_;
  Type type_;
  Angles angles_;
  std::vector<std::pair<Value, Reduced>> in_scope_;
};

}  // namespace

Kernel expand_trigonometry(const Kernel& kernel, Fma fma, Type type, Angles angles) {
  return expand(PeriodicExpander(kernel, fma, type, angles).run(), fma, only(type, inverse_function));
}

}  // namespace polykern::ir
