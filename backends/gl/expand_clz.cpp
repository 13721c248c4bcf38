// For a target that cannot count leading zeros, as ESSL 3.00: a binary search.
//
//   %1 = clz %0      =>      %2 = select (eq (shr %0, 16), 0), 16, 0
//                            %3 = shl %0, %2      ... and so on with 8, 4, 2 and 1
#include "backends/gl/passes.hpp"

#include "ir/term.hpp"

namespace polykern::gl {

using namespace ir;

namespace {

std::optional<Term> rule(const Instruction& instruction, const std::vector<Term>& x) {
  if (instruction.op != Op::clz) return std::nullopt;
  Term bits = x[0].to(Type::u32);
  Term zeros = select(equal(bits, 0), bits.like(1), 0);
  for (const int width : {16, 8, 4, 2, 1}) {
    const Term step = select(equal(bits >> (32 - width), 0), bits.like(width), 0);
    zeros = zeros + step;
    bits = bits << step;
  }
  return zeros.to(instruction.result.type);
}

}  // namespace

Kernel expand_clz(const Kernel& kernel) { return expand(kernel, Fma::absent, rule); }

}  // namespace polykern::gl
