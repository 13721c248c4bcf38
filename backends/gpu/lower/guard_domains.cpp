// Shading languages leave `log` and `rsqrt` undefined at and below zero, and `sqrt` below zero. This gives those
// arguments their results, unless the way in which an argument is made rules them out. A subnormal f32 counts as zero,
// since a driver may flush it or, as lavapipe does, take it for another number.
//
//   %1 = sqrt %0      =>      %1 = select (lt %0, 0), NaN, (sqrt %0)
#include "backends/gpu/lower/passes.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "ir/lower/maths/formulas.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

/// What a float is, if it is not NaN. Each says more than the one before.
enum class Sign : std::uint8_t { any, plus, positive_normal };

class SignAnalysis {
 public:
  explicit SignAnalysis(const Kernel& kernel) : signs_(kernel.value_count) {
    walk(kernel.body, [&](const Instruction& instruction) {
      if (is_float(instruction.result.type)) signs_[instruction.result.id] = of_result(instruction);
    });
  }

  [[nodiscard]] Sign of(Value value) const { return signs_[value.id]; }

 private:
  static Sign of_sum(Sign a, Sign b) { return std::min(a, b) == Sign::any ? Sign::any : std::max(a, b); }

  [[nodiscard]] Sign of_product(Value a, Value b) const {
    return a == b ? Sign::plus : std::min({of(a), of(b), Sign::plus});
  }

  [[nodiscard]] Sign of_result(const Instruction& instruction) const {
    const std::vector<Value>& x = instruction.operands;
    switch (instruction.op) {
      case Op::constant:
        if (instruction.constant().real() >= FLT_MIN) return Sign::positive_normal;
        return std::signbit(instruction.constant().real()) ? Sign::any : Sign::plus;
      case Op::abs:
      case Op::exp: return Sign::plus;
      case Op::add: return of_sum(of(x[0]), of(x[1]));
      case Op::mul: return of_product(x[0], x[1]);
      case Op::fma: return of_sum(of_product(x[0], x[1]), of(x[2]));
      case Op::max: return std::max(of(x[0]), of(x[1]));
      case Op::select: return std::min(of(x[1]), of(x[2]));
      default: return Sign::any;
    }
  }

  std::vector<Sign> signs_;
};

/// `at_zero` is for both zeros, and NaN is for what lies below them.
Term above_zero(Op op, Term x, Sign sign, Term at_zero) {
  const Term outside = sign == Sign::plus ? at_zero : select(abs(x) < FLT_MIN, at_zero, kNaN);
  return select(x < FLT_MIN, outside, x.apply(op));
}

}  // namespace

// `refine_division` makes an f64 `rsqrt` of a root, and keeps a root's own `rsqrt` from zero.
Kernel guard_domains(const Kernel& kernel) {
  const SignAnalysis signs(kernel);
  return expand(kernel, Fma::absent, [&](const Instruction& call, const std::vector<Term>& x) -> std::optional<Term> {
    const Op op = call.op;
    const Sign sign = signs.of(call.operands[0]);
    if ((op != Op::sqrt && op != Op::rsqrt && op != Op::log) || sign == Sign::positive_normal) return std::nullopt;
    if (op == Op::sqrt || call.result.type == Type::f64)
      return sign == Sign::plus ? x[0].apply(op) : select(x[0] < 0, kNaN, x[0].apply(op));
    const Term infinity = x[0].like(op == Op::log ? -kInfinity : kInfinity);
    return above_zero(op, x[0], sign, op == Op::log || sign == Sign::plus ? infinity : signed_like(infinity, x[0]));
  });
}

}  // namespace polykern::gpu
