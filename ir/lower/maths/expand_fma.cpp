// For a target whose `fma` rounds twice: computes the f32 one in f64. An f64 one stays, for the backend to decline.
//
//   %3 = fma %0, %1, %2      =>      %3 = convert f32 (sum rounded to odd of (%0 * %1) and %2, in f64)
#include "ir/lower/maths/passes.hpp"

#include "ir/lower/maths/formulas.hpp"

namespace polykern::ir {
namespace {

/// An inexact sum goes to its odd neighbour, which is never a tie for a second rounding to fewer bits.
Term sum_rounded_to_odd(Term a, Term b) {
  const Term sum = a + b;
  const Term from_b = sum - a;
  const Term error = (a - (sum - from_b)) + (b - from_b);
  const Term bits = bits_of(sum);
  const Term toward_zero = select(signed_like(error, sum) < 0, bits - 1, bits);
  return select(abs(error) > 0, from_bits(toward_zero | 1), sum);
}

std::optional<Term> fma_in_doubles(const Instruction& instruction, const std::vector<Term>& x) {
  if (instruction.op != Op::fma || instruction.result.type != Type::f32) return std::nullopt;
  return sum_rounded_to_odd(x[0].to(Type::f64) * x[1].to(Type::f64), x[2].to(Type::f64)).to(Type::f32);
}

}  // namespace

Kernel expand_fma(const Kernel& kernel) { return expand(kernel, Fma::absent, fma_in_doubles); }

}  // namespace polykern::ir
