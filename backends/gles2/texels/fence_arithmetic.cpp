#include "backends/gles2/texels/fence_arithmetic.hpp"

#include <cmath>
#include <limits>

#include "backends/gles2/texels/emulate/machine.hpp"
#include "ir/rewriter.hpp"

namespace polykern::gles2::texels {

using namespace ir;

namespace {

class Fencer : public Rewriter {
 public:
  Fencer(const Kernel& kernel, Uniforms& uniforms)
      : Rewriter(kernel),
        machine_{&builder(), &uniforms},
        definitions_(definitions(kernel)),
        bare_sums_(kernel.value_count) {}

 protected:
  void rewrite(const Instruction& instruction) override {
    const Type type = instruction.operands.empty() ? instruction.result.type : instruction.operands.back().type;
    const std::optional<Term> result = type == Type::f32 ? fenced(instruction) : std::nullopt;
    result ? replace(instruction.result, result->value) : copy(instruction);
  }

 private:
  std::optional<Term> fenced(const Instruction& instruction) {
    const Op op = instruction.op;
    if (op == Op::constant) return hidden(instruction.constant().real());
    if (info(op).effect != Effect::pure || instruction.operands.empty()) return std::nullopt;
    const Term a = machine_.term(mapped(instruction.operands.front()));
    const Term b = machine_.term(mapped(instruction.operands.back()));
    switch (op) {
      case Op::add:
      case Op::sub: return sum(instruction);
      case Op::neg: return a * machine_.opaque(-1);
      case Op::mul: return machine_.end_product(a * b);
      // A known divisor would become a factor, and `x / x` would become 1.
      case Op::div: return machine_.end_product(a / (b.known() || a.value == b.value ? machine_.end_product(b) : b));
      case Op::sqrt:
      case Op::rsqrt:
      case Op::exp:
      case Op::log: return machine_.end_product(a.apply(op));
      case Op::eq:
      case Op::ne:
        if (a.value != b.value) return binary(op, machine_.end_sum(a), b);
        return op == Op::eq ? machine_.is_number(a) : !machine_.is_number(a);
      case Op::lt:
      case Op::le: return binary(op, a, b) & machine_.ordered(a, b);
      default: return std::nullopt;
    }
  }

  /// The constants that drivers have rules about, or that ESSL cannot spell.
  std::optional<Term> hidden(double value) {
    if (std::isnan(value)) return machine_.opaque(std::numeric_limits<double>::quiet_NaN());
    if (value == 0 || value == -1 || std::isinf(value)) return machine_.opaque(value);
    return std::nullopt;
  }

  /// A further sum takes the bare result, since it fences its own terms.
  Term sum(const Instruction& instruction) {
    const auto term = [&](std::size_t side) {
      const Value operand = instruction.operands[side];
      Term x = machine_.term(bare_sums_[operand.id] ? bare_sums_[operand.id] : mapped(operand));
      if (definitions_[operand.id]->op == Op::constant) return x;
      return side == 0 ? machine_.end_sum(x) : machine_.end_other_sum(machine_.set_apart(x));
    };
    const Term first = term(0);
    const Term bare = binary(instruction.op, first, term(1));
    bare_sums_[instruction.result.id] = bare.value;
    return machine_.end_sum(bare);
  }

  Machine machine_;
  std::vector<const Instruction*> definitions_;
  std::vector<Value> bare_sums_;
};

}  // namespace

Kernel fence_arithmetic(const Kernel& kernel, Uniforms& uniforms) { return Fencer(kernel, uniforms).run(); }

}  // namespace polykern::gles2::texels
