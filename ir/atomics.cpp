#include "ir/atomics.hpp"

#include <array>
#include <set>

#include "ir/evaluate.hpp"

namespace polykern::ir {

std::string_view name_of(Atomic what) {
  constexpr auto kNames = std::to_array<std::string_view>({"load", "store", "exchange", "compare_exchange"});
  const std::optional<Op> op = combining_op(what);
  return op ? info(*op).name : kNames.at(static_cast<std::size_t>(what));
}

std::optional<Atomic> atomic_named(std::string_view name) {
  for (unsigned number = 0; number <= static_cast<unsigned>(kLastAtomic); ++number) {
    if (name_of(static_cast<Atomic>(number)) == name) return static_cast<Atomic>(number);
  }
  return std::nullopt;
}

std::optional<Op> combining_op(Atomic what) {
  switch (what) {
    case Atomic::add: return Op::add;
    case Atomic::min: return Op::min;
    case Atomic::max: return Op::max;
    case Atomic::bit_and: return Op::bit_and;
    case Atomic::bit_or: return Op::bit_or;
    case Atomic::bit_xor: return Op::bit_xor;
    default: return std::nullopt;
  }
}

bool applies_to(Atomic what, Element element) {
  const std::optional<Op> op = combining_op(what);
  return !op || info(*op).accepts(value_type(element));
}

std::span<const Value> place_of(const Instruction& atomic) {
  return std::span(atomic.operands).first(atomic.operands.size() - argument_count(atomic.atomic()));
}

std::span<const Value> arguments_of(const Instruction& atomic) {
  return std::span(atomic.operands).last(argument_count(atomic.atomic()));
}

Constant after(Atomic what, Element element, Constant old, std::span<const Constant> arguments) {
  const auto wrapped = [&](Constant value) { return Constant::of_element(element, value.bits); };
  if (what == Atomic::load || (what == Atomic::compare_exchange && wrapped(arguments[0]) != old)) return old;
  const Constant given = wrapped(arguments.back());
  const std::optional<Op> op = combining_op(what);
  return op ? wrapped(evaluate(*op, old.type, std::array{old, given})) : given;
}

std::vector<std::uint32_t> changed_inputs(const Kernel& kernel) {
  std::set<std::uint32_t> inputs;
  walk(kernel.body, [&](const Instruction& instruction) {
    if (is_atomic(instruction.op)) inputs.insert(instruction.input());
  });
  return {inputs.begin(), inputs.end()};
}

}  // namespace polykern::ir
