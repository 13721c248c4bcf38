// Writes out `min` and `max` of two variables, which the shared expansion does with bits that are costly here.
//
//   %2 = max %0, %1      =>      %2 = select (lt %0, %1), %1, (select (lt %1, %0), %0, (what a tie gives))
#include "backends/gles2/texels/passes.hpp"

#include "ir/term.hpp"

namespace polykern::gles2::texels {

using namespace ir;

namespace {

Term extreme(Op op, Term a, Term b) {
  const bool least = op == Op::min;
  // A sum keeps a NaN, and of two zeros prefers +0.
  const Term tie = select(equal(a, b) & unequal(a, 0), a, least ? -(-a - b) : a + b);
  return select(a < b, least ? a : b, select(b < a, least ? b : a, tie));
}

}  // namespace

Kernel expand_extremes(const Kernel& kernel) {
  return expand(kernel, Fma::absent, [](const Instruction& call, const std::vector<Term>& x) -> std::optional<Term> {
    if (call.result.type != Type::f32 || (call.op != Op::min && call.op != Op::max)) return std::nullopt;
    return x[0].known() || x[1].known() ? std::nullopt : std::optional(extreme(call.op, x[0], x[1]));
  });
}

}  // namespace polykern::gles2::texels
