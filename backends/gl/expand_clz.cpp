#include "backends/gl/expand_clz.hpp"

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
