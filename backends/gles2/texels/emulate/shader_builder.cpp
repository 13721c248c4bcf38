#include "backends/gles2/texels/emulate/shader_builder.hpp"

namespace polykern::gles2::texels {

using namespace ir;

namespace {

Term choose_from(Term index, std::span<const Term> values, std::size_t first) {
  if (values.size() == 1) return values[0];
  const std::size_t half = values.size() / 2;
  const Term lower = choose_from(index, values.first(half), first);
  const Term upper = choose_from(index, values.subspan(half), first + half);
  return select(index < static_cast<double>(first + half), lower, upper);
}

}  // namespace

Term ShaderBuilder::ordered(Term a, Term b) const {
  // The sum is NaN only if a term is, and a driver that flushes subnormals has done so on both sides of the test.
  const Term size = abs(a) + abs(b);
  return equal(opaque_sum(size), size);
}

Term choose(Term index, std::span<const Term> values) { return choose_from(index, values, 0); }

}  // namespace polykern::gles2::texels
