// Scalar promotion. An element that a cell loads after it has stored to it, or stores to in a loop, lives in a variable
// and is written back once, at the cell's end. Then each load that comes before all of the cell's changes to its input
// becomes a `read`, which may give any value that the element has during the launch, as the load may.
//
//   for %k {                                              store $0, (read in0[%x])
//     %1 = atomic load in0, %x                   =>       for %k { store $0, (add (load $0), A(%k)) }
//     atomic store in0, %x, (add %1, A(%k)) }             atomic store in0, %x, (load $0)
#include "ir/transform/changes.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "ir/analysis/affine.hpp"
#include "ir/analysis/changes.hpp"
#include "ir/analysis/dependence.hpp"
#include "ir/analysis/recomputable.hpp"
#include "ir/atomics.hpp"
#include "ir/rewriter.hpp"
#include "ir/transform/flatten_accesses.hpp"
#include "ir/transform/recompute.hpp"
#include "ir/transform/simplify/passes.hpp"

namespace polykern::ir {
namespace {

/// Of one input. More would not stay in registers.
constexpr std::size_t kMostElements = 32;

using Atomics = std::vector<const Instruction*>;

/// Adds the loads that none of the cell's changes to their input can come before.
void collect_early_loads(const Region& region, std::set<std::uint32_t>& changed, std::set<const Instruction*>& early) {
  const auto note = [&](const Instruction& any) {
    if (changes_input(any)) changed.insert(any.input());
  };
  for (const Instruction& instruction : region) {
    note(instruction);
    if (instruction.op == Op::atomic && !changed.contains(instruction.input())) early.insert(&instruction);
    if (is_loop(instruction)) walk(instruction.regions[0], note);
    for (const Region& nested : instruction.regions) collect_early_loads(nested, changed, early);
  }
}

/// Only inputs that have no other atomics than loads and stores count, since the others are contended for.
std::set<const Instruction*> early_loads(const Kernel& kernel) {
  std::set<std::uint32_t> changed;
  for (const ChangedInput& change : changes_of(kernel)) {
    if (!change.plain) changed.insert(change.input);
  }
  std::set<const Instruction*> early;
  collect_early_loads(kernel.body, changed, early);
  return early;
}

class ElementPromoter : public Rewriter {
 public:
  explicit ElementPromoter(const Kernel& kernel)
      : Rewriter(kernel), dependence_(kernel), forms_(kernel), recomputable_(kernel) {
    const std::set<const Instruction*> early = early_loads(kernel);
    const auto is_in_the_way = [&](const Instruction* atomic) {
      return atomic->atomic() == Atomic::store ? dependence_.is_in_loop(*atomic) : !early.contains(atomic);
    };
    for (const ChangedInput& change : changes_of(kernel)) {
      if ((!change.plain && !change.owned) || std::ranges::none_of(change.atomics, is_in_the_way)) continue;
      for (const Atomics& atomics : by_element(change)) promote(atomics, change.owned);
    }
  }

 protected:
  void rewrite_region(const Region& region) override {
    Rewriter::rewrite_region(region);
    if (&region != &source().body) return;
    for (const HeldElement& element : elements_) write_back(element);
  }

  void rewrite(const Instruction& atomic) override {
    const auto found = held_.find(&atomic);
    if (found == held_.end()) return copy(atomic);
    const HeldElement& element = *found->second;
    const Term old = term(builder(), builder().load(element.slot));
    if (atomic.result) replace(atomic.result, select(old.with(element.valid), old, 0).value);
    const std::vector<Value> operands = mapped_operands(atomic);
    const Element type = source().inputs[element.input].element;
    builder().store(element.slot,
                    after(atomic.atomic(), type, old, std::span(operands).subspan(element.indices.size())).value);
  }

 private:
  struct HeldElement {
    std::uint32_t input = 0;
    std::vector<Value> indices{};
    Value valid{};
    Value first{};
    std::uint32_t slot = 0;
    bool always_written = false;
  };

  /// Whether two atomics name one element, if that is known.
  [[nodiscard]] std::optional<bool> coincide(const Instruction& one, const Instruction& other) const {
    std::optional<bool> same = true;
    for (std::size_t axis = 0; axis < place_of(one).size(); ++axis) {
      const Affine distance = forms_.of(one.operands[axis]).plus(forms_.of(other.operands[axis]), -1);
      if (distance.terms.empty() && distance.constant != 0) return false;
      if (!distance.terms.empty()) same.reset();
    }
    return same;
  }

  /// The atomics on each element that the cell changes; nothing, unless all are known from its start and kept apart.
  [[nodiscard]] std::vector<Atomics> by_element(const ChangedInput& change) const {
    std::vector<Atomics> elements;
    for (const Instruction* atomic : change.atomics) {
      if (atomic->op != Op::atomic || elements.size() > kMostElements) return {};
      Atomics* own = nullptr;
      for (Atomics& others : elements) {
        const std::optional<bool> same = coincide(*atomic, *others.front());
        if (!same) return {};
        if (*same) own = &others;
      }
      (own != nullptr ? *own : elements.emplace_back()).push_back(atomic);
    }
    std::erase_if(elements, [](const Atomics& atomics) {
      return std::ranges::none_of(atomics, [](const Instruction* atomic) { return changes_input(*atomic); });
    });
    const auto can_be_held = [&](const Atomics& atomics) {
      const std::span<const Value> indices = place_of(*atomics.front());
      // A flag that all cells watch, so as to stop early, must stay in memory.
      const bool watched =
          !change.owned && std::ranges::all_of(indices, [&](Value index) { return dependence_.axes(index) == 0; }) &&
          std::ranges::any_of(
              atomics, [&](const Instruction* atomic) { return atomic->result && dependence_.is_in_loop(*atomic); });
      return !watched && std::ranges::none_of(indices, [&](Value index) { return recomputable_.slice(index).empty(); });
    };
    return std::ranges::all_of(elements, can_be_held) ? elements : std::vector<Atomics>();
  }

  void promote(const Atomics& atomics, bool owned) {
    HeldElement& element = elements_.emplace_back(HeldElement{.input = atomics.front()->input()});
    for (const Value index : place_of(*atomics.front())) {
      element.indices.push_back(
          recompute(builder(), recomputable_.slice(index), [](const Instruction&) { return Value{}; }));
    }
    element.valid = place_in(builder(), element.input, element.indices, Type::i32).valid;
    element.first = builder().atomic(Atomic::load, element.input, element.indices);
    element.slot = builder().add_slot({.type = element.first.type});
    builder().store(element.slot, element.first);
    for (const Instruction* atomic : atomics) {
      held_[atomic] = &element;
      // Beside a loop, a needless write costs little. It is harmless only if no other cell writes there.
      const bool surely = dependence_.parent(*atomic) == nullptr || (owned && dependence_.is_in_loop(*atomic));
      element.always_written = element.always_written || (surely && changes_input(*atomic));
    }
  }

  /// A write of what the element already held may be left out, as if it had come just after the load.
  void write_back(const HeldElement& element) {
    const Term last = term(builder(), builder().load(element.slot));
    const auto write = [&] { builder().atomic(Atomic::store, element.input, element.indices, {last.value}); };
    if (element.always_written) return write();
    builder().if_((!has_bits_of(last, last.with(element.first))).value, write);
  }

  Dependence dependence_;
  AffineForms forms_;
  Recomputable recomputable_;
  std::deque<HeldElement> elements_;
  std::map<const Instruction*, const HeldElement*> held_;
};

class EarlyLoadReader : public Rewriter {
 public:
  explicit EarlyLoadReader(const Kernel& kernel) : Rewriter(kernel), early_(early_loads(kernel)) {}

 protected:
  void rewrite(const Instruction& load) override {
    if (!early_.contains(&load)) return copy(load);
    replace(load.result, builder().read(load.input(), mapped_operands(load)));
  }

 private:
  std::set<const Instruction*> early_;
};

}  // namespace

Kernel promote_elements(const Kernel& kernel) {
  if (!changes_inputs(kernel)) return kernel;
  const Kernel promoted = ElementPromoter(kernel).run();
  return promote_slots(use_ranges(EarlyLoadReader(promoted).run()));
}

}  // namespace polykern::ir
