#include "ir/lower/wide/splittable.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include "ir/atomics.hpp"

namespace polykern::ir {
namespace {

using Accesses = std::vector<const Instruction*>;

bool has_words_form(const Instruction& instruction) {
  const auto has = [&](auto holds) {
    return holds(instruction.result) || std::ranges::any_of(instruction.operands, holds);
  };
  const Op op = instruction.op;
  if (op == Op::fetch || op == Op::atomic_at || op == Op::part || instruction.is(Trait::wide))
    return !has([](Value value) { return size_of(value.type) == 8; });
  return info(op).typing == Typing::special || op == Op::select || op == Op::bitcast ||
         !has([](Value value) { return value.type == Type::f64; });
}

/// Sums and bit operations come out the same in any order, word by word, so long as no cell looks on the way.
bool only_accumulates(const Accesses& accesses, const std::vector<bool>& used) {
  const Atomic what = accesses.front()->atomic();
  if (!combining_op(what) || what == Atomic::min || what == Atomic::max) return false;
  return std::ranges::all_of(accesses, [&](const Instruction* access) {
    return access->atomic() == what && is_integer(access->result.type) && !used[access->result.id];
  });
}

/// Plain reads and writes, where no two cells name one element.
bool keeps_to_own_elements(const Kernel& kernel, const Accesses& accesses) {
  const std::vector<const Instruction*> defs = definitions(kernel);
  const auto cell_axes = [&](const Instruction* access) {
    std::vector<std::optional<std::uint32_t>> axes;
    for (const Value index : place_of(*access)) {
      const Instruction& def = *defs[index.id];
      axes.push_back(def.op == Op::cell ? std::optional(def.axis()) : std::nullopt);
    }
    return axes;
  };
  const auto axes = cell_axes(accesses.front());
  for (std::uint32_t axis = 0; axis < kernel.grid.size(); ++axis) {
    if (kernel.grid[axis].high > 1 && std::ranges::count(axes, std::optional(axis)) == 0) return false;
  }
  return std::ranges::all_of(accesses, [&](const Instruction* access) {
    return (access->atomic() == Atomic::load || access->atomic() == Atomic::store) && cell_axes(access) == axes;
  });
}

}  // namespace

bool is_splittable(const Kernel& kernel) {
  bool possible = std::ranges::none_of(kernel.outputs, [](const Output& output) {
    return size_of(output.element) == 8 && 2 * output.components() > kMaxComponents;
  });
  std::vector<bool> used(kernel.value_count);
  std::map<std::uint32_t, Accesses> changes;
  walk(kernel.body, [&](const Instruction& instruction) {
    possible = possible && has_words_form(instruction);
    for (const Value operand : instruction.operands) used[operand.id] = true;
    if (instruction.op == Op::atomic && size_of(kernel.inputs[instruction.input()].element) == 8)
      changes[instruction.input()].push_back(&instruction);
  });
  return possible && std::ranges::all_of(changes, [&](const auto& entry) {
           return only_accumulates(entry.second, used) || keeps_to_own_elements(kernel, entry.second);
         });
}

}  // namespace polykern::ir
