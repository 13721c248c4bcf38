// Writes out the float operations whose GPU namesakes treat NaN, zeros or halves differently from JavaScript: `min`,
// `max`, `round` and `sign`. It removes `fround` too.
//
//   %1 = max %0, 1.0      =>      %1 = select (lt %0, 1.0), 1.0, %0
#include "ir/lower/maths/passes.hpp"

#include <cmath>
#include <utility>

#include "ir/lower/maths/formulas.hpp"

namespace polykern::ir {
namespace {

Term extreme(Op op, Term a, Term b) {
  const bool least = op == Op::min;
  const auto beats = [&](Op comparison, Term x, Term y) {
    return least ? binary(comparison, x, y) : binary(comparison, y, x);
  };
  if (a.known()) std::swap(a, b);
  if (const std::optional<double> bound = b.known(); bound && !std::isnan(*bound)) {
    const bool wins_ties = *bound == 0 && std::signbit(*bound) == least;
    return select(beats(wins_ties ? Op::le : Op::lt, b, a), b, a);
  }
  // Joining the bits of equal or unordered operands keeps a NaN, and prefers -0.
  const Term tie = least ? from_bits(bits_of(a) | bits_of(b)) : -from_bits(bits_of(-a) | bits_of(-b));
  return select(beats(Op::lt, a, b), a, select(beats(Op::lt, b, a), b, tie));
}

Term native_extreme(Op op, Term a, Term b) {
  Instruction native{.op = op, .result = a.value, .operands = {a.value, b.value}};
  native.set_ignores_nan();
  const Value bare = a.builder->append(std::move(native));
  return select(unequal(a, a) | unequal(b, b), kNaN, a.with(bare));
}

Term rounded(Term x) {
  const Term below = x.apply(Op::floor);
  return signed_like(abs(select(x - below >= 0.5, below + 1, below)), x);
}

/// A conversion may flush a subnormal f32, though an f64 holds it. Beside 2^-97, doubles lie as far apart as those do.
Term nearest_single(Term x) {
  const Term size = abs(x);
  return select(size < 0x1p-126, signed_like((size + 0x1p-97) - 0x1p-97, x), x.to(Type::f32).to(Type::f64));
}

std::optional<Term> expand_choice(const Instruction& instruction, const std::vector<Term>& x, bool ordered_zeros) {
  if (!is_float(instruction.result.type)) return std::nullopt;
  switch (instruction.op) {
    case Op::min:
    case Op::max:
      if (instruction.ignores_nan()) return std::nullopt;
      if (ordered_zeros && x[0].type() == Type::f32 && !x[0].known() && !x[1].known())
        return native_extreme(instruction.op, x[0], x[1]);
      return extreme(instruction.op, x[0], x[1]);
    case Op::round: return rounded(x[0]);
    case Op::sign: return select(x[0] > 0, 1, select(x[0] < 0, -1, x[0]));
    case Op::fround: return x[0].type() == Type::f32 ? x[0] : nearest_single(x[0]);
    default: return std::nullopt;
  }
}

}  // namespace

Kernel expand_float_choices(const Kernel& kernel, bool ordered_zeros) {
  return expand(kernel, Fma::absent, [&](const Instruction& instruction, const std::vector<Term>& x) {
    return expand_choice(instruction, x, ordered_zeros);
  });
}

}  // namespace polykern::ir
