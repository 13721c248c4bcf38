#include "ir/analysis/loop_nests.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "ir/analysis/cost.hpp"
#include "ir/analysis/reductions.hpp"

namespace polykern::ir {
namespace {

/// Follows one variable through the copies that take it to the innermost loop and back.
class VariableTrail {
 public:
  VariableTrail(const AccessPatterns& patterns, const Instruction& innermost)
      : patterns_(patterns), innermost_(innermost) {}

  /// The slot that holds the variable in the innermost loop, if nothing else changes it or sees it.
  std::optional<std::uint32_t> follow(const Instruction& outermost, std::uint32_t slot) {
    Holders holders{.slots = {slot}};
    bool only_copied = through_loop(outermost, holders);
    walk(outermost.regions[0], [&](const Instruction& user) {
      const bool is_copy = user.op == Op::store && !patterns_.encloses(innermost_, user);
      const auto is_loaded = [&](Value operand) { return loaded_.contains(operand.id); };
      only_copied = only_copied && (is_copy || std::ranges::none_of(user.operands, is_loaded));
      if (user.op == Op::load && patterns_.encloses(innermost_, user))
        only_copied = only_copied && (user.slot() == inner_slot_ || !visited_.contains(user.slot()));
    });
    return only_copied ? inner_slot_ : std::nullopt;
  }

 private:
  /// Where the variable's latest value is.
  struct Holders {
    std::set<std::uint32_t> slots{};
    std::set<std::uint32_t> values{};
  };

  bool through_loop(const Instruction& loop, Holders& holders) {
    std::set<std::uint32_t> carried = carried_slots(patterns_.kernel(), loop);
    std::erase_if(carried, [&](std::uint32_t slot) { return !holders.slots.contains(slot); });
    if (carried.size() != 1) return false;
    const std::uint32_t slot = *carried.begin();
    visited_.insert(slot);
    holders = {.slots = carried};
    if (&loop == &innermost_) {
      inner_slot_ = slot;
      return true;
    }
    const bool returns = through(loop.regions[0], holders) && holders.slots.contains(slot);
    holders = {.slots = carried};
    return returns;
  }

  bool through(const Region& region, Holders& holders) {
    for (const Instruction& instruction : region) {
      if (instruction.op == Op::load) {
        if (visited_.contains(instruction.slot())) loaded_.insert(instruction.result.id);
        if (holders.slots.contains(instruction.slot())) holders.values.insert(instruction.result.id);
      } else if (instruction.op == Op::store) {
        const std::uint32_t stored = instruction.operands[0].id;
        if (loaded_.contains(stored)) visited_.insert(instruction.slot());
        holders.slots.erase(instruction.slot());
        if (holders.values.contains(stored)) holders.slots.insert(instruction.slot());
      } else if (instruction.op == Op::for_) {
        if (!through_loop(instruction, holders)) return false;
      } else if (instruction.op == Op::if_) {
        Holders other = holders;
        if (!through(instruction.regions[0], holders) || !through(instruction.regions[1], other)) return false;
        std::erase_if(holders.slots, [&](std::uint32_t slot) { return !other.slots.contains(slot); });
        std::erase_if(holders.values, [&](std::uint32_t value) { return !other.values.contains(value); });
      }
    }
    return true;
  }

  const AccessPatterns& patterns_;
  const Instruction& innermost_;
  std::set<std::uint32_t> visited_;  ///< The slots that hold the variable at some time.
  std::set<std::uint32_t> loaded_;   ///< The values that come from those, outside the innermost loop.
  std::optional<std::uint32_t> inner_slot_;
};

bool only_hands_variables_on(const AccessPatterns& patterns, const std::vector<const Instruction*>& loops) {
  const Kernel& kernel = patterns.kernel();
  const std::set<std::uint32_t> variables = carried_slots(kernel, *loops.front());
  std::set<std::uint32_t> inner;
  for (const std::uint32_t slot : variables) {
    const auto found = VariableTrail(patterns, *loops.back()).follow(*loops.front(), slot);
    if (!found || !inner.insert(*found).second) return false;
  }
  return std::ranges::all_of(
      loops, [&](const Instruction* loop) { return carried_slots(kernel, *loop).size() == variables.size(); });
}

/// A bound of a loop, with the values that it takes.
struct LoopBound {
  Affine form{};
  Bounds range{};
};

/// The bound itself, and then what it would be without a clamp by `op`.
std::vector<LoopBound> unclamped(const AccessPatterns& patterns, const Ranges& ranges, Value bound, Op op) {
  const Affine& form = patterns.forms().of(bound);
  std::vector<LoopBound> found{{form, ranges.of(bound)}};
  if (form.terms.size() != 1 || form.terms.begin()->second != 1) return found;
  const Instruction& clamp = patterns.definition({.id = form.terms.begin()->first});
  if (clamp.op != op || clamp.result.type != Type::i32) return found;
  for (const Value operand : clamp.operands) {
    const Bounds range{ranges.of(operand).low + form.constant, ranges.of(operand).high + form.constant};
    if (!bounds_of(Type::i32).contains(range)) return {found.front()};
    found.push_back({patterns.forms().of(operand).plus(form.constant), range});
  }
  return found;
}

std::optional<NestLevel> level_of(const AccessPatterns& patterns, const Ranges& ranges, const Instruction& loop,
                                  const Instruction& outermost) {
  if (loop.result.type != Type::i32) return std::nullopt;
  const std::vector<LoopBound> begins = unclamped(patterns, ranges, loop.operands[0], Op::max);
  const std::vector<LoopBound> ends = unclamped(patterns, ranges, loop.operands[1], Op::min);
  std::optional<NestLevel> shortest;
  for (const LoopBound& begin : begins) {
    for (const LoopBound& end : ends) {
      const bool is_clipped = &begin != begins.data() || &end != ends.data();
      const Affine span = end.form.plus(begin.form, -1);
      // A form is right only modulo 2^32.
      const Bounds last{begin.range.low + span.constant, begin.range.high + span.constant};
      if (!span.terms.empty() || !bounds_of(Type::i32).contains(last) || (is_clipped && loop.step() != 1)) continue;
      const auto steps =
          static_cast<std::int64_t>(std::ceil(static_cast<double>(span.constant) / static_cast<double>(loop.step())));
      if (shortest && shortest->iterations <= steps) continue;
      shortest = {&loop, is_clipped ? NestLevel::Kind::clipped : NestLevel::Kind::fixed, steps, begin.form};
    }
  }
  const auto is_given = [&](Value bound) {
    return patterns.axes(bound) == 0 && !patterns.encloses(outermost, patterns.definition(bound));
  };
  if ((shortest && shortest->kind == NestLevel::Kind::fixed) || !std::ranges::all_of(loop.operands, is_given))
    return shortest;
  const auto most = static_cast<std::int64_t>(std::ceil(iteration_bound(loop, ranges)));
  return NestLevel{&loop, NestLevel::Kind::launch, most, begins.front().form};
}

}  // namespace

std::vector<NestLevel> perfect_nest(const AccessPatterns& patterns, const Instruction& outermost) {
  std::vector<const Instruction*> loops{&outermost};
  bool is_plain = outermost.op == Op::for_;
  walk(outermost.regions[0], [&](const Instruction& inner) {
    if (inner.op == Op::for_) {
      is_plain = is_plain && patterns.encloses(*loops.back(), inner);
      loops.push_back(&inner);
    } else if (inner.names(Names::slot)) {
      is_plain = is_plain && inner.index_count() == 0;
    } else {
      is_plain = is_plain && (inner.op == Op::if_ || info(inner.op).effect == Effect::pure);
    }
  });
  if (!is_plain || !only_hands_variables_on(patterns, loops)) return {};

  const Ranges ranges(patterns.kernel());
  std::vector<NestLevel> nest;
  std::int64_t iterations = 1;
  for (const Instruction* loop : loops) {
    const std::optional<NestLevel> level = level_of(patterns, ranges, *loop, outermost);
    if (!level || level->iterations < 1 || level->iterations > INT32_MAX / iterations) return {};
    iterations *= level->iterations;
    nest.push_back(*level);
  }
  return nest;
}

}  // namespace polykern::ir
