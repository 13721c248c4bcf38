// Refining a quotient takes about a hundred operations here. One of a short integer by a constant, as a pixel's channel
// by 255, needs only the constant's inverse in two parts, the first so short that its product is exact.
//
//   %1 = convert f32 %0
//   %2 = div %1, 255.0      =>      %2 = add (mul %1, 0x1.01p-8), (mul %1, 0x1.010102p-24)
#include "backends/gles2/texels/passes.hpp"

#include <cmath>

#include "ir/analysis/ranges.hpp"
#include "ir/term.hpp"

namespace polykern::gles2::texels {

using namespace ir;

namespace {

/// Of the integer, and of the inverse's first part.
constexpr int kBits = 12;

Term times_inverse(Term x, double divisor) {
  const double inverse = 1 / divisor;
  const int scale = kBits - 1 - std::ilogb(inverse);
  const double high = std::ldexp(std::trunc(std::ldexp(inverse, scale)), -scale);
  // Both parts have one sign, which a zero keeps.
  return x * high + x * std::copysign(inverse - high, inverse);
}

}  // namespace

Kernel divide_short_integers(const Kernel& kernel) {
  const Ranges ranges(kernel);
  const std::vector<const Instruction*> defined = definitions(kernel);
  const auto rule = [&](const Instruction& division, const std::vector<Term>& x) -> std::optional<Term> {
    if (division.op != Op::div || division.result.type != Type::f32) return std::nullopt;
    const Instruction& dividend = *defined[division.operands[0].id];
    const double divisor = x[1].known().value_or(0);
    const bool applies = std::abs(divisor) >= 0x1p-40 && std::abs(divisor) <= 0x1p40 && dividend.op == Op::convert &&
                         Bounds{-(1 << kBits), 1 << kBits}.contains(ranges.at(dividend, 0));
    return applies ? std::optional(times_inverse(x[0], divisor)) : std::nullopt;
  };
  return expand(kernel, Fma::absent, rule);
}

}  // namespace polykern::gles2::texels
