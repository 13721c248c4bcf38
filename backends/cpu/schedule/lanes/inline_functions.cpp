// Writes out the common f32 `Math` functions as formulas. A call to a library would push every vector out of its
// register, and keep the vectors of a step from overlapping.
//
//                            %n = nearest (%0 / log 2)
//   %1 = exp %0      =>      %1 = 2^%n * polynomial (%0 - %n * log 2)
#include "backends/cpu/schedule/lanes/passes.hpp"

#include <numbers>

#include "ir/lower/maths/formulas.hpp"
#include "ir/lower/maths/passes.hpp"
#include "ir/lower/maths/reduce_angle.hpp"

namespace polykern::cpu {

using namespace ir;

namespace {

constexpr std::size_t kMaxCalls = 24;
/// They sum to log 2, and the first is a float.
constexpr double kLog2High = static_cast<float>(std::numbers::ln2);
constexpr double kLog2Low = std::numbers::ln2 - kLog2High;

Term exponential(Term x) {
  // The least float whose result overflows, and the least whose result is normal.
  constexpr double kOverflow = 0x1.62e43p6;
  constexpr double kNormal = -0x1.5d589ep6;
  // Adding it rounds to a whole number, which is left in the low bits.
  const Term shift = x.like(0x1.8p23);
  const Term shifted = multiply_add(x, x.like(std::numbers::log2e), shift);
  const Term doublings = shifted - shift;
  const Term rest = multiply_add(doublings, x.like(-kLog2Low), multiply_add(doublings, x.like(-kLog2High), x));
  // The least relative error, 1.1e-7, of any polynomial of this degree that starts with 1 + x.
  const Term near_one = polynomial(rest, {1, 1, 0.499992288, 0.166671163, 0.0418905531, 0.0083124797});
  const Term scaled = from_bits(bits_of(near_one) + (bits_of(shifted) << 23));
  return select(x < kNormal, 0, select(x < kOverflow, scaled, x + kInfinity));
}

/// Large angles go to the library as f64, which takes far less code than their reduction would.
Term with_any_angle(Op op, Term angle) {
  Builder& b = *angle.builder;
  const std::uint32_t slot = b.add_slot({Type::f32});
  b.store(slot, angle.apply(op).value);
  b.if_((abs(angle) > largest_modest_angle(Type::f32, Fma::fused)).value,
        [&] { b.store(slot, angle.to(Type::f64).apply(op).to(Type::f32).value); });
  return angle.with(b.load(slot));
}

}  // namespace

Kernel inline_functions(const Kernel& kernel) {
  std::size_t calls = 0;
  walk(kernel.body, [&](const Instruction& instruction) {
    if (!instruction.is(Trait::transcendental) || instruction.result.type != Type::f32) return;
    calls += instruction.op == Op::pow ? 4 : 1;
  });
  if (!kernel.relaxed || calls == 0 || calls > kMaxCalls) return kernel;

  using Operands = const std::vector<Term>&;
  const Kernel guarded = expand(kernel, Fma::fused, [](const Instruction& call, Operands x) -> std::optional<Term> {
    if (call.result.type != Type::f32 || !is_periodic(call.op)) return std::nullopt;
    return with_any_angle(call.op, x[0]);
  });
  const Kernel reduced = expand_hyperbolics(
      expand_trigonometry(expand_powers(guarded, Fma::fused), Fma::fused, Type::f32, Angles::modest), Fma::fused);
  return expand(reduced, Fma::fused, [](const Instruction& call, Operands x) -> std::optional<Term> {
    if (call.result.type != Type::f32) return std::nullopt;
    if (call.op == Op::exp) return exponential(x[0]);
    if (call.op == Op::log) return log_by_series(x[0]);
    return std::nullopt;
  });
}

}  // namespace polykern::cpu
