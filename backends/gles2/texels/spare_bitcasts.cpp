#include "backends/gles2/texels/spare_bitcasts.hpp"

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
  const Instruction& maker = term->builder->definition(term->value);
  return maker.op == op ? std::optional(term->with(maker.operands[operand])) : std::nullopt;
}

struct Masked {
  Term source;
  std::uint32_t mask;
};

/// For `bit_and (bitcast source), mask`.
std::optional<Masked> masked_float(std::optional<Term> bits) {
  const std::optional<Term> source = operand_of(operand_of(bits, Op::bit_and), Op::bitcast);
  const std::optional<double> mask = source ? operand_of(bits, Op::bit_and, 1)->known() : std::nullopt;
  if (!mask) return std::nullopt;
  return Masked{*source, static_cast<std::uint32_t>(static_cast<std::int64_t>(*mask))};
}

Term shortened(const Machine& machine, Term x, int dropped_bits) {
  const Term size = abs(x);
  const auto [significand, exponent] = normalised(machine, size);
  const double units = std::ldexp(1, FLT_MANT_DIG - 1 - dropped_bits);
  const Term kept = machine.end_product((significand * units).apply(Op::floor) * (1 / units)) * power_of_two(exponent);
  const Term normal = machine.is_number(x) & (size >= FLT_MIN) & (size < machine.opaque(kInfinity));
  return select(normal, machine.negated_if(x < 0, kept), x);
}

std::optional<Term> float_from(const Machine& machine, Term bits) {
  if (const std::optional<Masked> masked = masked_float(bits)) {
    const int dropped = std::countr_zero(masked->mask);
    const bool keeps_the_rest = dropped + std::countl_one(masked->mask) == 32 && dropped < FLT_MANT_DIG - 1;
    return keeps_the_rest ? std::optional(shortened(machine, masked->source, dropped)) : std::nullopt;
  }
  for (const std::size_t side : {0U, 1U}) {
    const std::optional<Masked> sign = masked_float(operand_of(bits, Op::bit_xor, side));
    const std::optional<Term> magnitude = operand_of(operand_of(bits, Op::bit_xor, 1 - side), Op::bitcast);
    if (sign && sign->mask == 1U << 31U && magnitude) {
      return machine.negated_if(machine.is_signed(sign->source), *magnitude);
    }
  }
  return std::nullopt;
}

}  // namespace

Kernel spare_bitcasts(const Kernel& kernel, const Driver& driver, Uniforms& uniforms) {
  return expand(kernel, Fma::absent,
                [&](const Instruction& instruction, const std::vector<Term>& x) -> std::optional<Term> {
                  const Machine machine{x[0].builder, &uniforms, &driver};
                  if (instruction.op == Op::bitcast && instruction.result.type == Type::f32)
                    return float_from(machine, x[0]);
                  if (instruction.op != Op::lt || x[0].type() != Type::i32 || x[1].known() != 0) return std::nullopt;
                  const std::optional<Term> source = operand_of(x[0], Op::bitcast);
                  return source ? std::optional(machine.is_signed(*source)) : std::nullopt;
                });
}

}  // namespace polykern::gles2::texels
