// What is known of `Op::atomic` and `Op::atomic_at`, with which a kernel changes its inputs.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "ir/kernel.hpp"
#include "ir/term.hpp"

namespace polykern::ir {

constexpr bool is_atomic(Op op) { return op == Op::atomic || op == Op::atomic_at; }

inline constexpr Atomic kLastAtomic = Atomic::bit_xor;

std::string_view name_of(Atomic what);
std::optional<Atomic> atomic_named(std::string_view name);

/// How many values it takes, after those that find the element.
constexpr std::size_t argument_count(Atomic what) {
  if (what == Atomic::load) return 0;
  return what == Atomic::compare_exchange ? 2 : 1;
}

/// The operation that combines the element with the argument, if there is one.
std::optional<Op> combining_op(Atomic what);

/// Whether elements of this type take it: floats have no bit operations.
bool applies_to(Atomic what, Element element);

/// The operands that find the element: its indices, or for `Op::atomic_at` its offset and whether that is valid.
std::span<const Value> place_of(const Instruction& atomic);
std::span<const Value> arguments_of(const Instruction& atomic);

/// What an element that held `old` holds afterwards. All values are of the element's `value_type`.
Constant after(Atomic what, Element element, Constant old, std::span<const Constant> arguments);
/// The same, built as IR.
Term after(Atomic what, Element element, Term old, std::span<const Value> arguments);

/// A value of the element's `value_type` as the element would hold it.
Term as_element(Element element, Term value);
Term has_bits_of(Term one, Term other);

/// Whether an instruction may change the input that it names.
inline bool changes_input(const Instruction& access) {
  return is_atomic(access.op) ? access.atomic() != Atomic::load : access.op == Op::overwrite_wide;
}

/// The inputs that atomics name, in rising order.
std::vector<std::uint32_t> changed_inputs(const Kernel& kernel);

/// Only a backend may make such a kernel, since nothing else keeps the read in its place.
bool reads_changed_input(const Kernel& kernel);

/// If so, each cell must run exactly once: no cell may be repeated to fill a block, started again, or run in parts.
inline bool changes_inputs(const Kernel& kernel) { return !changed_inputs(kernel).empty(); }

}  // namespace polykern::ir
