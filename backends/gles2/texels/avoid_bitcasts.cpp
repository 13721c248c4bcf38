// Taking a float apart and putting it together again costs dozens of operations here. This computes the commonest uses
// of its bits directly: testing the sign, copying the sign, and dropping low bits of the significand.
//
//   %2 = lt (bitcast i32 %0), 0      =>      %2 = bit_or (lt %0, 0.0), (lt (div 1.0, %0), 0.0)
#include "backends/gles2/texels/passes.hpp"

#include <bit>
#include <cfloat>
#include <cmath>

#include "backends/gles2/texels/emulate/float_bits.hpp"
#include "ir/lower/maths/formulas.hpp"

namespace polykern::gles2::texels {

using namespace ir;

namespace {

/// An operand of the instruction that made a term, if that is an `op`.
std::optional<Term> operand_of(std::optional<Term> term, Op op, std::size_t operand = 0) {
  if (!term) return std::nullopt;
  const Instruction& definition = term->builder->definition(term->value);
  return definition.op == op ? std::optional(term->with(definition.operands[operand])) : std::nullopt;
}

struct MaskedBits {
  Term source;
  std::uint32_t mask;
};

/// For `bit_and (bitcast source), mask`.
std::optional<MaskedBits> masked_float(std::optional<Term> bits) {
  const std::optional<Term> source = operand_of(operand_of(bits, Op::bit_and), Op::bitcast);
  const std::optional<double> mask = source ? operand_of(bits, Op::bit_and, 1)->known() : std::nullopt;
  if (!mask) return std::nullopt;
  return MaskedBits{*source, static_cast<std::uint32_t>(static_cast<std::int64_t>(*mask))};
}

Term shortened(const ShaderBuilder& shader, Term x, int dropped_bits) {
  const Term size = abs(x);
  const auto [significand, exponent] = normalized(shader, size);
  const double units = std::ldexp(1, FLT_MANT_DIG - 1 - dropped_bits);
  const Term kept =
      shader.opaque_product((significand * units).apply(Op::floor) * (1 / units)) * power_of_two(exponent);
  const Term normal = shader.is_number(x) & (size >= FLT_MIN) & (size < shader.opaque(kInfinity));
  return select(normal, shader.negated_if(x < 0, kept), x);
}

std::optional<Term> float_from(const ShaderBuilder& shader, Term bits) {
  if (const std::optional<MaskedBits> masked = masked_float(bits)) {
    const int dropped = std::countr_zero(masked->mask);
    const bool keeps_the_rest = dropped + std::countl_one(masked->mask) == 32 && dropped < FLT_MANT_DIG - 1;
    return keeps_the_rest ? std::optional(shortened(shader, masked->source, dropped)) : std::nullopt;
  }
  for (const std::size_t side : {0U, 1U}) {
    const std::optional<MaskedBits> sign = masked_float(operand_of(bits, Op::bit_xor, side));
    const std::optional<Term> magnitude = operand_of(operand_of(bits, Op::bit_xor, 1 - side), Op::bitcast);
    if (sign && sign->mask == 1U << 31U && magnitude) {
      return shader.negated_if(shader.is_signed(sign->source), *magnitude);
    }
  }
  return std::nullopt;
}

}  // namespace

Kernel avoid_bitcasts(const Kernel& kernel, const DriverTraits& driver, Uniforms& uniforms) {
  const auto rule = [&](const Instruction& instruction, const std::vector<Term>& x) -> std::optional<Term> {
    const ShaderBuilder shader{x[0].builder, &uniforms, &driver};
    if (instruction.op == Op::bitcast && instruction.result.type == Type::f32) return float_from(shader, x[0]);
    if (instruction.op != Op::lt || x[0].type() != Type::i32 || x[1].known() != 0) return std::nullopt;
    const std::optional<Term> source = operand_of(x[0], Op::bitcast);
    return source ? std::optional(shader.is_signed(*source)) : std::nullopt;
  };
  return expand(kernel, Fma::absent, rule);
}

}  // namespace polykern::gles2::texels
