// Makes a driver compute the kernel's floats as they are written, with their NaNs, infinities and signed zeros.
// shader_builder.hpp says how an optimisation barrier works.
//
//   %2 = add %0, %1      =>      %2 = mul (add (mul %0, one), (mul (add %1, another minus zero), another one)), one
//   %3 = mul %2, 0.0             %3 = add (mul %2, zero), minus zero
//   %4 = lt %3, %0               %4 = bit_and (lt %3, %0), (neither is NaN)
#include "backends/gles2/texels/passes.hpp"

#include <cmath>
#include <limits>

#include "backends/gles2/texels/emulate/shader_builder.hpp"
#include "ir/rewriter.hpp"

namespace polykern::gles2::texels {

using namespace ir;

namespace {

class BarrierInserter : public Rewriter {
 public:
  BarrierInserter(const Kernel& kernel, Uniforms& uniforms)
      : Rewriter(kernel),
        shader_{&builder(), &uniforms},
        definitions_(definitions(kernel)),
        bare_sums_(kernel.value_count) {}

 protected:
  void rewrite(const Instruction& instruction) override {
    const Type type = instruction.operands.empty() ? instruction.result.type : instruction.operands.back().type;
    const std::optional<Term> result = type == Type::f32 ? with_barriers(instruction) : std::nullopt;
    result ? replace(instruction.result, result->value) : copy(instruction);
  }

 private:
  std::optional<Term> with_barriers(const Instruction& instruction) {
    const Op op = instruction.op;
    if (op == Op::constant) return opaque_constant(instruction.constant().real());
    if (info(op).effect != Effect::pure || instruction.operands.empty()) return std::nullopt;
    const Term a = shader_.term(mapped(instruction.operands.front()));
    const Term b = shader_.term(mapped(instruction.operands.back()));
    switch (op) {
      case Op::add:
      case Op::sub: return sum(instruction);
      case Op::neg: return a * shader_.opaque(-1);
      case Op::mul: return shader_.opaque_product(a * b);
      // A known divisor would become a factor, and `x / x` would become 1.
      case Op::div:
        return shader_.opaque_product(a / (b.known() || a.value == b.value ? shader_.opaque_product(b) : b));
      case Op::sqrt:
      case Op::rsqrt:
      case Op::exp:
      case Op::log: return shader_.opaque_product(a.apply(op));
      case Op::eq:
      case Op::ne:
        if (a.value != b.value) return binary(op, shader_.opaque_sum(a), b);
        return op == Op::eq ? shader_.is_number(a) : !shader_.is_number(a);
      case Op::lt:
      case Op::le: return binary(op, a, b) & shader_.ordered(a, b);
      default: return std::nullopt;
    }
  }

  /// The constants that drivers have rules about, or that ESSL cannot spell.
  std::optional<Term> opaque_constant(double value) {
    if (std::isnan(value)) return shader_.opaque(std::numeric_limits<double>::quiet_NaN());
    if (value == 0 || value == -1 || std::isinf(value)) return shader_.opaque(value);
    return std::nullopt;
  }

  /// A further sum takes the bare result, since it makes its own terms opaque.
  Term sum(const Instruction& instruction) {
    const auto term = [&](std::size_t side) {
      const Value operand = instruction.operands[side];
      Term x = shader_.term(bare_sums_[operand.id] ? bare_sums_[operand.id] : mapped(operand));
      if (definitions_[operand.id]->op == Op::constant) return x;
      return side == 0 ? shader_.opaque_sum(x) : shader_.opaque_second_term(shader_.opaque_factors(x));
    };
    const Term first = term(0);
    const Term bare = binary(instruction.op, first, term(1));
    bare_sums_[instruction.result.id] = bare.value;
    return shader_.opaque_sum(bare);
  }

  ShaderBuilder shader_;
  std::vector<const Instruction*> definitions_;
  std::vector<Value> bare_sums_;
};

}  // namespace

Kernel arithmetic_barriers(const Kernel& kernel, Uniforms& uniforms) { return BarrierInserter(kernel, uniforms).run(); }

}  // namespace polykern::gles2::texels
