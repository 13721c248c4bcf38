#include "ir/atomics.hpp"

#include <algorithm>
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

Term after(Atomic what, Element element, Term old, std::span<const Value> arguments) {
  if (what == Atomic::load) return old;
  const Term given = as_element(element, old.with(arguments.back()));
  if (what == Atomic::compare_exchange)
    return select(has_bits_of(old, as_element(element, old.with(arguments.front()))), given, old);
  const std::optional<Op> op = combining_op(what);
  return op ? as_element(element, binary(*op, old, given)) : given;
}

Term as_element(Element element, Term value) {
  if (size_of(element) >= 4) return value;
  const auto spare = static_cast<std::uint32_t>(32 - (8 * size_of(element)));
  return is_unsigned(element) ? value & (UINT32_MAX >> spare) : (value << spare) >> spare;
}

Term has_bits_of(Term one, Term other) {
  if (!is_float(one.type())) return equal(one, other);
  const Type bits = one.type() == Type::f32 ? Type::i32 : Type::i64;
  return equal(one.reinterpreted(bits), other.reinterpreted(bits));
}

std::vector<std::uint32_t> changed_inputs(const Kernel& kernel) {
  std::set<std::uint32_t> inputs;
  walk(kernel.body, [&](const Instruction& instruction) {
    if (is_atomic(instruction.op) || changes_input(instruction)) inputs.insert(instruction.input());
  });
  return {inputs.begin(), inputs.end()};
}

bool reads_changed_input(const Kernel& kernel) {
  const std::vector<std::uint32_t> changed = changed_inputs(kernel);
  bool found = false;
  walk(kernel.body, [&](const Instruction& read) {
    if (read.op == Op::read || read.op == Op::fetch) found = found || std::ranges::binary_search(changed, read.input());
  });
  return found;
}

}  // namespace polykern::ir
