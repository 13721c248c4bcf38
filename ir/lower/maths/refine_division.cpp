// Makes float `div` and `sqrt` exact wherever the type holds the result, from a `div` and an `rsqrt` that may be off by
// a few units in the last place: one step of Newton's method, on operands scaled away from the ends of the range.
//
//                                %3 = div 1.0, %1
//   %2 = div %0, %1      =>      %4 = mul %0, %3
//                                %2 = fma (fma (neg %4), %1, %0), %3, %4
#include "ir/lower/maths/passes.hpp"

#include <cmath>

#include "ir/analysis/interval.hpp"
#include "ir/lower/maths/formulas.hpp"

namespace polykern::ir {
namespace {

/// Multiplying any number by this lifts its last place, and so a residual, clear of the subnormals.
double lift_for(Type type) { return type == Type::f32 ? 0x1p32 : 0x1p128; }

bool is_within(std::optional<double> value, double low, double high) {
  return value && std::abs(*value) >= low && std::abs(*value) <= high;
}

Term refined_quotient(Term a, Term b) {
  const Term inverse = 1 / b;
  // Only processors that divide properly do f64 without `fma`, and they keep tiny quotients that a split would lose.
  const Term first = a.fma == Fma::fused ? a * inverse : a / b;
  Term second = multiply_add(residual(a, first, b), inverse, first);
  if (a.type() == Type::f64 && a.fma == Fma::fused) {
    // The inverse may have only a float32's digits.
    second =
        multiply_add(residual(a, second, b), multiply_add(residual(a.like(1), b, inverse), inverse, inverse), second);
  }
  // With a zero or an infinity in play, the first is right and the second is NaN or has lost its sign. So it is
  // where a tiny f64 quotient's correction would be subnormal, and so rounded twice.
  return select(abs(second) > (a.type() == Type::f64 && a.fma == Fma::absent ? 0x1p-960 : 0), second, first);
}

/// Multiplies by the inverse, held in two parts of one sign so that zeros and infinities pass.
Term quotient_by_constant(Term a, double divisor) {
  const double inverse = 1 / divisor;
  auto high = static_cast<float>(inverse);
  if (std::abs(high) > std::abs(inverse)) high = std::nextafter(high, 0.0F);
  const auto times_inverse = [&](Term x) { return multiply_add(x, x.like(high), x * (inverse - high)); };

  const Instruction& source = a.builder->definition(a.value);
  if (source.op == Op::convert && is_integer(source.operands[0].type)) return times_inverse(a);
  const Term small = abs(a) < 1;
  return times_inverse(a * select(small, a.like(0x1p80), 1)) * select(small, a.like(0x1p-80), 1);
}

/// Without `fma`, the low halves of both operands and of the quotient must all stay clear of the subnormals, which a
/// GPU flushes. So each operand is brought within 2^44 of 1 by itself.
Term quotient_in_mid_range(Term a, Term b) {
  const auto by_size = [](Term x, double if_tiny) {
    return select(abs(x) < 0x1p-42, if_tiny, select(abs(x) > 0x1p42, x.like(1 / if_tiny), 1));
  };
  const Term root_of_scale = by_size(a, 0x1p-42) * by_size(b, 0x1p42);
  return refined_quotient(a * by_size(a, 0x1p84), b * by_size(b, 0x1p84)) * root_of_scale * root_of_scale;
}

Term quotient(Term a, Term b) {
  if (const std::optional<double> divisor = b.known(); divisor && is_within(divisor, 0x1p-40, 0x1p40)) {
    if (is_power_of_two(*divisor)) return a * (1 / *divisor);
    if (a.type() == Type::f32 && a.fma == Fma::fused) return quotient_by_constant(a, *divisor);
  }
  if (a.type() == Type::f32 && a.fma == Fma::absent) return quotient_in_mid_range(a, b);
  if (is_within(a.known(), 0x1p-64, 1)) return refined_quotient(a, b);
  // Shrinking keeps the inverse of a huge divisor normal. It flushes an operand only if the quotient is out of range.
  const Term scale = select(abs(a) + abs(b) < 0x1p64, a.like(lift_for(a.type())), 0.125);
  return refined_quotient(a * scale, b * scale);
}

Term root(Term x) {
  const double lift = lift_for(x.type());
  const Term small = x < 1;
  const Term scaled = x * select(small, x.like(lift), 1 / lift);
  Term inverse = scaled.apply(Op::rsqrt);
  // It may have only a float32's digits.
  if (x.type() == Type::f64) inverse = inverse * (1.5 - scaled * inverse * inverse * 0.5);
  const Term first = scaled * inverse;
  const Term second = multiply_add(residual(scaled, first, first), inverse * 0.5, first);
  const Term unscaled = second * select(small, x.like(1 / std::sqrt(lift)), std::sqrt(lift));
  return select(equal(scaled, 0) | equal(scaled, kInfinity), scaled, unscaled);
}

}  // namespace

Kernel refine_division(const Kernel& kernel, Fma fma, Division division) {
  return expand(kernel, fma, [&](const Instruction& instruction, const std::vector<Term>& x) -> std::optional<Term> {
    const Type type = instruction.result.type;
    const bool exact = division == Division::exact && type == Type::f32;
    if (instruction.op == Op::div && is_float(type) && !exact) return quotient(x[0], x[1]);
    if (instruction.op == Op::sqrt) return root(x[0]);
    if (instruction.op == Op::rsqrt && type == Type::f64) return quotient(x[0].like(1), root(x[0]));
    return std::nullopt;
  });
}

}  // namespace polykern::ir
