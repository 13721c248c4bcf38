// Writes out the common f32 `Math` functions as formulas. A call to a library would push every vector out of its
// register, and keep the vectors of a step from overlapping.
//
//                            %n = nearest (%0 / log 2)
//   %1 = exp %0      =>      %1 = 2^%n * polynomial (%0 - %n * log 2)
#include "backends/cpu/schedule/lanes/passes.hpp"

#include <cmath>
#include <numbers>

#include "ir/lower/maths/formulas.hpp"
#include "ir/lower/maths/passes.hpp"
#include "ir/lower/maths/reduce_angle.hpp"

namespace polykern::cpu {

using namespace ir;

namespace {

/// Compile time follows the length of the code, which is counted here in exponentials.
constexpr std::size_t kMaxLength = 96;
/// They sum to log 2, and the first is a float.
constexpr double kLog2High = static_cast<float>(std::numbers::ln2);
constexpr double kLog2Low = std::numbers::ln2 - kLog2High;

std::size_t length_of(Op function) {
  if (function == Op::exp) return 1;
  return function == Op::pow ? 16 : 4;
}

/// 1 if the sign bit of a float that is not NaN is always clear, -1 if it is always set, and otherwise 0.
int known_sign(const Builder& b, Value value, int depth = 0) {
  constexpr int kMaxDepth = 8;
  if (const std::optional<Constant> constant = b.constant_of(value)) return std::signbit(constant->real()) ? -1 : 1;
  const Instruction& maker = b.definition(value);
  const auto operand = [&](std::size_t index) {
    return depth < kMaxDepth ? known_sign(b, maker.operands[index], depth + 1) : 0;
  };
  const auto product = [&] { return maker.operands[0] == maker.operands[1] ? 1 : operand(0) * operand(1); };
  const auto sum = [](int one, int other) { return one == other ? one : 0; };
  switch (maker.op) {
    case Op::abs: return 1;
    case Op::sqrt: return operand(0);
    case Op::neg: return -operand(0);
    case Op::div:
    case Op::mul: return product();
    case Op::fma: return sum(product(), operand(2));
    case Op::add: return sum(operand(0), operand(1));
    case Op::sub: return sum(operand(0), -operand(1));
    default: return 0;
  }
}

/// For a number within half of log 2 of 0. It has the least relative error, 1.1e-7, of any polynomial of this degree
/// that starts with 1 + x.
Term exponential_near_zero(Term x) {
  return polynomial(x, {1, 1, 0.499992288, 0.166671163, 0.0418905531, 0.0083124797});
}

/// For a number that is not above 0, as in a Gaussian or a decay. Nothing overflows, which saves a third of the work.
Term falling_exponential(Term x) {
  // Adding it rounds to a whole number, and leaves the exponent of that power of two in the low bits.
  const Term shift = x.like(0x1.8p23 + 127);
  // Here that exponent is 0, and so is the result.
  const Term limited = select(x < -88, -88, x);
  const Term shifted = multiply_add(limited, x.like(std::numbers::log2e), shift);
  const Term rest = multiply_add(shifted - shift, x.like(-kLog2High), limited);
  return exponential_near_zero(rest) * from_bits(bits_of(shifted) << 23);
}

Term exponential(Term x) {
  if (known_sign(*x.builder, x.value) < 0) return falling_exponential(x);
  // The least float whose result overflows, and the least whose result is normal.
  constexpr double kOverflow = 0x1.62e43p6;
  constexpr double kNormal = -0x1.5d589ep6;
  // Adding it rounds to a whole number, which is left in the low bits.
  const Term shift = x.like(0x1.8p23);
  const Term shifted = multiply_add(x, x.like(std::numbers::log2e), shift);
  const Term doublings = shifted - shift;
  const Term rest = multiply_add(doublings, x.like(-kLog2Low), multiply_add(doublings, x.like(-kLog2High), x));
  const Term scaled = from_bits(bits_of(exponential_near_zero(rest)) + (bits_of(shifted) << 23));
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
  std::size_t length = 0;
  walk(kernel.body, [&](const Instruction& instruction) {
    if (!instruction.is(Trait::transcendental) || instruction.result.type != Type::f32) return;
    length += length_of(instruction.op);
  });
  if (!kernel.relaxed || length == 0 || length > kMaxLength) return kernel;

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
