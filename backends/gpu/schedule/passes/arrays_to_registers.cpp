// An array stays in registers only if its indices are constants, and is otherwise in memory, several times slower. So
// the loops whose counters lead to the indices of a short array are written out, even those that may end early, as in
// an insertion sort. The few indices that still vary become choices.
//
//   for %i = 0, %n { $0[%i] = A }      =>      if (0 < %n) { $1 = A;  if (1 < %n) { $2 = A } }       where %n <= 2
//   %1 = load $0[%n]                           %1 = select (eq %n, 1), $2, (select (eq %n, 0), $1, 0)
#include "backends/gpu/schedule/passes/passes.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>
#include <utility>

#include "ir/analysis/ranges.hpp"
#include "ir/rewriter.hpp"
#include "ir/term.hpp"
#include "ir/transform/simplify/passes.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

constexpr std::uint32_t kLongestInRegisters = 32;
constexpr std::int64_t kMostWrittenOut = 6000;
/// Of the accesses, at most one in this many may be left with an index that varies.
constexpr std::size_t kAccessesPerChoice = 4;

bool accesses_short_array(const Instruction& access, const Kernel& kernel) {
  if (!access.names(Names::slot)) return false;
  const Slot& slot = kernel.slots[access.slot()];
  return slot.length > 0 && slot.length <= kLongestInRegisters && slot.table.empty();
}

/// The values from which the indices of short arrays are computed, as far back as reads.
std::set<std::uint32_t> sources_of_indices(const Kernel& kernel, const std::vector<const Instruction*>& makers) {
  std::vector<Value> pending;
  std::vector<std::vector<Value>> stored(kernel.slots.size());
  walk(kernel.body, [&](const Instruction& access) {
    if (accesses_short_array(access, kernel)) pending.push_back(access.operands[0]);
    if (access.op == Op::store && access.index_count() == 0) stored[access.slot()].push_back(access.operands[0]);
  });
  std::set<std::uint32_t> sources;
  while (!pending.empty()) {
    const Instruction& maker = *makers[pending.back().id];
    pending.pop_back();
    if (!sources.insert(maker.result.id).second || maker.op == Op::read) continue;
    const std::vector<Value>& from = maker.op == Op::load ? stored[maker.slot()] : maker.operands;
    pending.insert(pending.end(), from.begin(), from.end());
  }
  return sources;
}

class IndexUnroller : public Rewriter {
 public:
  explicit IndexUnroller(const Kernel& kernel) : Rewriter(kernel), makers_(definitions(kernel)) {
    const std::set<std::uint32_t> sources = sources_of_indices(kernel, makers_);
    if (sources.empty()) return;
    const Ranges ranges(kernel);
    walk(kernel.body, [&](const Instruction& loop) {
      if (!is_loop(loop) || jumps_to(loop.regions[0], Op::continue_, loop.label())) return;
      for (const auto& [counter, step] : counters_of(loop)) {
        const Bounds range = ranges.of(counter);
        if (!sources.contains(counter.id) || !Bounds{-kMostWrittenOut, kMostWrittenOut}.contains(range)) continue;
        const std::int64_t passes = ((range.high - range.low) / std::abs(step)) + 1;
        if (std::cmp_less_equal(passes, kLongestInRegisters + 1) && std::abs(step) <= kMostWrittenOut)
          passes_[&loop] = passes;
      }
    });
  }

  /// A driver unrolls a loop of fixed length by itself.
  [[nodiscard]] bool is_worthwhile() const {
    const auto may_end_early = [&](const auto& entry) {
      const Instruction& loop = *entry.first;
      return jumps_to(loop.regions[0], Op::break_, loop.label()) ||
             std::ranges::any_of(loop.operands, [&](Value end) { return makers_[end.id]->op != Op::constant; });
    };
    return std::ranges::any_of(passes_, may_end_early) && size_of(source().body) <= kMostWrittenOut;
  }

 protected:
  void rewrite(const Instruction& loop) override {
    const auto passes = passes_.find(&loop);
    if (passes == passes_.end()) return copy(loop);
    builder().block([&](Label label) {
      replace_label(loop.label(), label);
      for (std::int64_t pass = 0; pass < passes->second; ++pass) {
        if (loop.op == Op::for_) {
          const Term counter = term(builder(), mapped(loop.operands[0])) + static_cast<double>(pass * loop.step());
          const Term end = counter.with(mapped(loop.operands[1]));
          builder().if_((loop.step() > 0 ? counter >= end : counter <= end).value, [&] { builder().break_(label); });
          replace(loop.result, counter.value);
        }
        rewrite_region(loop.regions[0]);
      }
    });
  }

 private:
  /// The values that each iteration of a loop moves by one constant, with those steps.
  [[nodiscard]] std::vector<std::pair<Value, std::int64_t>> counters_of(const Instruction& loop) const {
    if (loop.op == Op::for_) return {{loop.result, loop.step()}};
    const Region& body = loop.regions[0];
    std::map<std::uint32_t, int> stores;
    walk(body, [&](const Instruction& store) {
      if (store.op == Op::store) ++stores[store.slot()];
    });
    const auto top_end = std::ranges::find_if(body, [](const Instruction& any) { return !any.regions.empty(); });
    std::vector<std::pair<Value, std::int64_t>> counters;
    for (const Instruction& store : body) {
      if (store.op != Op::store || store.index_count() > 0 || stores[store.slot()] > 1) continue;
      const Instruction& next = *makers_[store.operands[0].id];
      if (next.op != Op::add || next.result.type != Type::i32) continue;
      const Instruction& before = *makers_[next.operands[0].id];
      const Instruction& step = *makers_[next.operands[1].id];
      const bool at_top = std::ranges::find(body.begin(), top_end, before.result, &Instruction::result) != top_end;
      if (at_top && before.op == Op::load && before.slot() == store.slot() && step.op == Op::constant &&
          step.constant().integer() != 0)
        counters.emplace_back(before.result, step.constant().integer());
    }
    return counters;
  }

  /// Once it is written out, or some size that is too large.
  [[nodiscard]] std::int64_t size_of(const Region& region) const {
    std::int64_t total = 0;
    for (const Instruction& instruction : region) {
      std::int64_t size = 1;
      for (const Region& nested : instruction.regions) size += size_of(nested);
      const auto passes = passes_.find(&instruction);
      total += passes != passes_.end() ? passes->second * size : size;
    }
    return std::min(total, kMostWrittenOut + 1);
  }

  std::vector<const Instruction*> makers_;
  std::map<const Instruction*, std::int64_t> passes_;  ///< How often each loop that is written out may start its body.
};

class ElementChooser : public Rewriter {
 public:
  using Rewriter::Rewriter;

  std::size_t accesses = 0;
  std::size_t choices = 0;

 protected:
  void rewrite(const Instruction& access) override {
    if (!accesses_short_array(access, source())) return copy(access);
    const std::uint32_t slot = access.slot();
    const Term index = term(builder(), mapped(access.operands[0]));
    ++accesses;
    if (!index.known()) ++choices;
    Value chosen = builder().constant(source().slots[slot].type, 0);
    for (std::uint32_t place = 0; place < source().slots[slot].length; ++place) {
      if (index.known().value_or(place) != place) continue;
      const Value here = equal(index, place).value;
      const Value element = builder().load(slot, index.like(place).value);
      if (access.op == Op::load) {
        chosen = builder().select(here, element, chosen);
      } else {
        builder().store(slot, index.like(place).value, builder().select(here, mapped(access.operands[1]), element));
      }
    }
    if (access.op == Op::load) replace(access.result, chosen);
  }
};

}  // namespace

Kernel arrays_to_registers(const Kernel& kernel) {
  IndexUnroller unroller(kernel);
  if (!unroller.is_worthwhile()) return kernel;
  const Kernel unrolled = promote_slots(structure_exits(promote_slots(unroller.run())));
  ElementChooser chooser(unrolled);
  const Kernel chosen = chooser.run();
  if (chooser.choices * kAccessesPerChoice > chooser.accesses) return kernel;
  Kernel result = promote_slots(branches_to_selects(use_ranges(promote_slots(split_arrays(chosen)))));
  return std::cmp_less_equal(instruction_count(result.body), kMostWrittenOut) ? result : kernel;
}

}  // namespace polykern::gpu
