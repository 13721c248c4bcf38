// Expands `wrap`, and uses a conversion from float to integer only where the integer can hold the value.
//
//   %1 = convert u32 %0      =>      %1 = select (le 2^32, %0), 4294967295, (convert u32 (select (lt 0, %0), %0, 0))
#include "backends/gpu/lower/passes.hpp"

#include "ir/lower/maths/formulas.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

Term saturated(Term x, Type type) {
  const double end = is_integer64(type) ? 0x1p63 : 0x1p31;
  if (is_unsigned(type)) return select(x >= 2 * end, kInfinity, select(x > 0, x, 0).to(type));
  const Term within = select(abs(x) < end, x, 0).to(type);
  return select(x >= end, kInfinity, select(x <= -end, -kInfinity, within));
}

Term wrapped(Term x) {
  const Term size = abs(x);
  // Exact, since it only drops high bits. An infinity turns into NaN here.
  const Term low = size - (size * 0x1p-32).apply(Op::floor) * 0x1p32;
  const Term bits = select(low > 0, low, 0).to(Type::u32).to(Type::i32);
  return select(x < 0, -bits, bits);
}

std::optional<Term> rule(const Instruction& instruction, const std::vector<Term>& x) {
  const Type type = instruction.result.type;
  if (instruction.op == Op::wrap) return wrapped(x[0]).to(type);
  if (instruction.op == Op::convert && is_float(x[0].type()) && is_integer(type)) return saturated(x[0], type);
  return std::nullopt;
}

}  // namespace

Kernel guard_conversions(const Kernel& kernel) { return expand(kernel, Fma::absent, rule); }

}  // namespace polykern::gpu
