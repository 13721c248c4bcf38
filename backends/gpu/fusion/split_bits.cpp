#include "backends/gpu/fusion/split_bits.hpp"

#include <bit>

namespace polykern::gpu {

using namespace ir;

void BitSplitter::bound(Value base, std::uint32_t step, std::uint32_t most) {
  bits_[base.id] = (std::bit_ceil(most + 1) - 1) & ~((1U << std::countr_zero(step)) - 1);
}

Value BitSplitter::apply(Op op, Value left, Value right) {
  const std::optional<Constant> operand = builder_.constant_of(right);
  const Instruction& sum = builder_.definition(left);
  const std::optional<Constant> added = sum.op == Op::add ? builder_.constant_of(sum.operands[1]) : std::nullopt;
  const Value base = added ? sum.operands[0] : left;
  const auto known = bits_.find(base.id);
  if (!operand || known == bits_.end()) return {};

  const std::uint32_t bits = known->second;
  const auto constant = static_cast<std::uint32_t>(added ? added->bits : 0);
  const auto number = static_cast<std::uint32_t>(operand->bits);
  if ((bits & constant) != 0 || constant > INT32_MAX) return {};
  const auto on_base = [&](Op with, std::uint32_t other) {
    return builder_.apply(with, {base, builder_.constant(Constant::of_integer(Type::i32, other))});
  };
  switch (op) {
    case Op::bit_and:
      return joined((bits & ~number) == 0 ? base : on_base(op, number & bits), bits & number, constant & number);
    case Op::bit_xor: return joined(on_base(op, number & bits), bits, constant ^ (number & ~bits));
    case Op::bit_or: return joined(on_base(op, number & bits), bits, constant | (number & ~bits));
    case Op::shr: return number < 32 ? joined(on_base(op, number), bits >> number, constant >> number) : Value{};
    case Op::div:
      return number <= INT32_MAX && std::has_single_bit(number)
                 ? apply(Op::shr, left, builder_.i32(std::countr_zero(number)))
                 : Value{};
    case Op::rem:
      return number <= INT32_MAX && std::has_single_bit(number)
                 ? apply(Op::bit_and, left, builder_.constant(Type::i32, number - 1))
                 : Value{};
    default: return {};
  }
}

Value BitSplitter::joined(Value base, std::uint32_t bits, std::uint32_t constant) {
  const Value rest = builder_.constant(Constant::of_integer(Type::i32, constant));
  if (bits == 0) return rest;
  bits_.emplace(base.id, bits);
  return builder_.apply(Op::add, {base, rest});
}

std::optional<std::int64_t> BitSplitter::distance(Value from, Value to) {
  while (defined_ < builder_.outline().value_count) forms_.define(builder_.definition({.id = defined_++}));
  const Affine difference = forms_.of(to).plus(forms_.of(from), -1);
  return difference.terms.empty() ? std::optional(difference.constant) : std::nullopt;
}

}  // namespace polykern::gpu
