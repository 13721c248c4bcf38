// Takes the liberties that `Kernel::relaxed` allows, so that the driver need be allowed none: a driver that may fuse
// also folds `x - x` to 0.
//
//   %3 = add (mul %0, %1), %2      =>      %3 = fma %0, %1, %2
//   %5 = div 1.0, (sqrt %4)                %5 = rsqrt %4
#include "ir/lower/maths/passes.hpp"

#include "ir/lower/maths/formulas.hpp"
#include "ir/lower/maths/products_to_fuse.hpp"

namespace polykern::ir {
namespace {

/// The operands of the instruction that made a term, if it is an `op`.
std::vector<Term> operands_if(Op op, Term term) {
  const Instruction& source = term.builder->definition(term.value);
  std::vector<Term> operands;
  if (source.op != op) return operands;
  for (const Value operand : source.operands) operands.push_back(term.with(operand));
  return operands;
}

std::optional<Term> fused_sum(const Instruction& sum, const std::vector<Term>& x, const std::vector<bool>& fused) {
  const bool subtracts = sum.op == Op::sub;
  for (const std::size_t side : {1U, 0U}) {
    const std::vector<Term> factors = operands_if(Op::mul, x[side]);
    if (factors.empty() || !fused[sum.operands[side].id]) continue;
    const Term other = x[1 - side];
    return multiply_add(subtracts && side == 1 ? -factors[0] : factors[0], factors[1],
                        subtracts && side == 0 ? -other : other);
  }
  return std::nullopt;
}

}  // namespace

Kernel fuse_operations(const Kernel& kernel, Fma fma) {
  if (!kernel.relaxed) return kernel;
  const std::vector<bool> fused = fma == Fma::fused ? products_to_fuse(kernel) : std::vector<bool>();
  return expand(kernel, fma, [&](const Instruction& instruction, const std::vector<Term>& x) -> std::optional<Term> {
    const Op op = instruction.op;
    if (instruction.result.type != Type::f32) return std::nullopt;
    if (fma == Fma::fused && (op == Op::add || op == Op::sub)) return fused_sum(instruction, x, fused);
    if (op == Op::div && x[0].known() == 1) {
      if (const std::vector<Term> square = operands_if(Op::sqrt, x[1]); !square.empty())
        return square[0].apply(Op::rsqrt);
    }
    return std::nullopt;
  });
}

}  // namespace polykern::ir
