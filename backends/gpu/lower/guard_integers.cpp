// Keeps integer operations away from what GPUs leave undefined. Afterwards no `div` is by zero or overflows, a `rem`
// has no negative operand and is not by zero, and a shift's count is within the width. Ranges spare most guards.
//
//   %2 = shl %0, %1      =>      %2 = shl %0, (bit_and %1, 31)
#include "backends/gpu/lower/passes.hpp"

#include "ir/analysis/ranges.hpp"
#include "ir/lower/maths/formulas.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

Term guarded_division(Op op, Term a, Bounds a_bounds, Term b, Bounds b_bounds) {
  const Term never = a.with(a.builder->boolean(false));
  const Term by_zero = b_bounds.contains(Bounds::exactly(0)) ? equal(b, 0) : never;
  const bool is_signed = !is_unsigned(a.type());
  const Term by_minus_one = is_signed && b_bounds.contains(Bounds::exactly(-1)) ? equal(b, -1) : never;
  const Term divisor = select(by_zero | by_minus_one, 1, b);
  if (op == Op::div) return select(by_zero, 0, select(by_minus_one, -a, a / divisor));
  if (!is_signed || (a_bounds.low >= 0 && b_bounds.low >= 0)) return a % divisor;
  return a - a / divisor * divisor;
}

}  // namespace

Kernel guard_integers(const Kernel& kernel) {
  const Ranges ranges(kernel);
  const auto rule = [&](const Instruction& instruction, const std::vector<Term>& x) -> std::optional<Term> {
    const Op op = instruction.op;
    if (!is_integer(instruction.result.type)) return std::nullopt;
    if (op == Op::div || op == Op::rem) {
      return guarded_division(op, x[0], ranges.at(instruction, 0), x[1], ranges.at(instruction, 1));
    }
    if (op == Op::shl || op == Op::shr) {
      const int longest = is_integer64(x[0].type()) ? 63 : 31;
      const Bounds count = ranges.at(instruction, 1);
      if (count.low < 0 || count.high > longest) return binary(op, x[0], x[1] & longest);
    }
    return std::nullopt;
  };
  return expand(kernel, Fma::absent, rule);
}

}  // namespace polykern::gpu
