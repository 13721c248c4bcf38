#include "ir/analysis/changes.hpp"

#include <algorithm>
#include <cstdlib>

#include "ir/analysis/affine.hpp"
#include "ir/atomics.hpp"

namespace polykern::ir {
namespace {

bool only_accumulate(const std::vector<const Instruction*>& atomics, const Kernel& kernel,
                     const std::vector<bool>& used) {
  const std::vector<const Instruction*> makers = definitions(kernel);
  const auto may_meet = [&](const Instruction* one, const Instruction* other) {
    const auto may_be_equal = [&](Value first, Value second) {
      const auto constant = [&](Value value) { return makers[value.id]->op == Op::constant; };
      return !constant(first) || !constant(second) || makers[first.id]->constant() == makers[second.id]->constant();
    };
    // The last operand that finds a flat element says whether it is valid.
    const std::size_t count = one->op == Op::atomic ? place_of(*one).size() : 1;
    return one->op != other->op ||
           std::ranges::equal(place_of(*one).first(count), place_of(*other).first(count), may_be_equal);
  };
  return std::ranges::all_of(atomics, [&](const Instruction* atomic) {
    const Atomic what = atomic->atomic();
    if (!combining_op(what) || used[atomic->result.id]) return false;
    if (what == Atomic::add && is_float(atomic->result.type) && !kernel.relaxed) return false;
    return std::ranges::none_of(
        atomics, [&](const Instruction* other) { return other->atomic() != what && may_meet(atomic, other); });
  });
}

/// Each axis of the grid must have an index to itself, which is the same in all the atomics.
bool keeps_cells_apart(const std::vector<const Instruction*>& atomics, const Kernel& kernel) {
  if (std::ranges::any_of(atomics, [](const Instruction* atomic) { return atomic->op != Op::atomic; })) return false;
  const std::vector<const Instruction*> makers = definitions(kernel);
  const AffineForms forms(kernel);
  std::array<bool, 3> apart{};
  std::ranges::transform(kernel.grid, apart.begin(), [](Bounds cells) { return cells.high == 1; });
  for (std::size_t index = 0; index < place_of(*atomics.front()).size(); ++index) {
    const Affine& form = forms.of(atomics.front()->operands[index]);
    const auto agrees = [&](const Instruction* other) { return forms.of(other->operands[index]) == form; };
    if (form.terms.size() != 1 || !std::ranges::all_of(atomics, agrees)) continue;
    const auto [id, factor] = *form.terms.begin();
    const Instruction& atom = *makers[id];
    if (atom.op == Op::cell && std::abs(factor) * kernel.grid[atom.axis()].high <= kMaxAxis) apart[atom.axis()] = true;
  }
  return apart == std::array{true, true, true};
}

}  // namespace

std::vector<ChangedInput> changes_of(const Kernel& kernel) {
  std::vector<ChangedInput> changes(kernel.inputs.size());
  std::vector<bool> used(kernel.value_count);
  walk(kernel.body, [&](const Instruction& instruction) {
    for (const Value operand : instruction.operands) used[operand.id] = true;
    if (is_atomic(instruction.op)) changes[instruction.input()].atomics.push_back(&instruction);
  });
  std::erase_if(changes, [](const ChangedInput& change) { return change.atomics.empty(); });
  for (ChangedInput& change : changes) {
    change.input = change.atomics.front()->input();
    change.accumulates = only_accumulate(change.atomics, kernel, used);
    const Atomic first = change.atomics.front()->atomic();
    const auto is_alike = [&](const Instruction* other) { return other->atomic() == first; };
    if (change.accumulates && std::ranges::all_of(change.atomics, is_alike)) change.accumulation = first;
    change.plain = std::ranges::all_of(change.atomics, [](const Instruction* atomic) {
      return atomic->atomic() == Atomic::load || atomic->atomic() == Atomic::store;
    });
    change.owned = keeps_cells_apart(change.atomics, kernel);
  }
  return changes;
}

bool holds_changes(const Instruction& instruction) {
  return changes_input(instruction) || std::ranges::any_of(instruction.regions, [](const Region& nested) {
           return std::ranges::any_of(nested, holds_changes);
         });
}

}  // namespace polykern::ir
