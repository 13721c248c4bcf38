// Finds the loops that step a counter to a fixed end, and makes them counted.
//
//   loop {
//     %i = load $0
//     if (le %n, %i) { A; break }      =>      for %i = (load $0), %n step 1 { B }
//     B                                        A
//     store $0, (add %i, 1)
//   }
#include "ir/transform/simplify/passes.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <span>

#include "ir/analysis/ranges.hpp"
#include "ir/rewriter.hpp"

namespace polykern::ir {
namespace {

struct CountedLoop {
  std::size_t test = 0;  ///< Where in the body the exit stands.
  const Instruction* counter = nullptr;
  Value end{};
  std::int32_t past_end = 0;  ///< What makes `end` exclusive.
  std::int64_t step = 0;
  std::optional<std::int64_t> limit{};  ///< What `end` is clamped to, if another exit stops the counter short of it.
};

bool defined_in(std::span<const Instruction> instructions, Value value) {
  return std::ranges::find(instructions, value, &Instruction::result) != instructions.end();
}

class LoopCounter : public Rewriter {
 public:
  explicit LoopCounter(const Kernel& kernel) : Rewriter(kernel), definitions_(definitions(kernel)), ranges_(kernel) {}

 protected:
  void rewrite(const Instruction& instruction) override {
    const auto counted = instruction.op == Op::loop ? recognize(instruction) : std::nullopt;
    if (counted) {
      rebuild(instruction, *counted);
    } else if (instruction.names(Names::slot) && merged_.contains(instruction.slot())) {
      Instruction moved = instruction;
      moved.set_slot(merged_.at(instruction.slot()));
      copy(moved);
    } else {
      copy(instruction);
    }
  }

 private:
  [[nodiscard]] std::optional<CountedLoop> recognize(const Instruction& loop) const {
    const Region& body = loop.regions[0];
    const auto test = std::ranges::find_if(body, [](const Instruction& entry) {
      return info(entry.op).effect == Effect::writes || info(entry.op).effect == Effect::control;
    });
    if (test == body.end() || test->op != Op::if_ || !test->regions[1].empty()) return std::nullopt;
    const Region& exit = test->regions[0];
    const auto is_plain = [](const Instruction& entry) { return info(entry.op).effect != Effect::control; };
    if (exit.empty() || exit.back().op != Op::break_ || exit.back().label() != loop.label() ||
        !std::all_of(exit.begin(), exit.end() - 1, is_plain) || jumps_to(body, Op::continue_, loop.label())) {
      return std::nullopt;
    }
    const Instruction& comparison = *definitions_[test->operands[0].id];
    if ((comparison.op != Op::lt && comparison.op != Op::le) || comparison.operands[0].type != Type::i32)
      return std::nullopt;

    const auto place = static_cast<std::size_t>(test - body.begin());
    const auto rising = as_counted(body, place, comparison, true);
    return rising ? rising : as_counted(body, place, comparison, false);
  }

  /// The loop is left when `end <= counter` if it rises, and when `counter <= end` if it falls.
  [[nodiscard]] std::optional<CountedLoop> as_counted(const Region& body, std::size_t test,
                                                      const Instruction& comparison, bool rising) const {
    const std::span header = std::span(body).first(test);
    const Value counter = comparison.operands[rising ? 1 : 0];
    CountedLoop counted{.test = test, .counter = definitions_[counter.id], .end = comparison.operands[rising ? 0 : 1]};
    if (!defined_in(header, counter) || defined_in(header, counted.end) || counted.counter->op != Op::load ||
        !counted.counter->operands.empty())
      return std::nullopt;
    counted.step = step_of(body, *counted.counter);
    if (comparison.op == Op::lt) counted.past_end = rising ? 1 : -1;
    Bounds end = ranges_.of(counted.end);
    const Bounds reach = ranges_.of(counter);
    if (rising && reach.high + 1 < end.high) counted.limit = end.high = reach.high + 1;
    const std::int64_t furthest = (rising ? end.high - 1 : end.low + 1) + counted.past_end + counted.step;
    const bool counts =
        counted.step != 0 && (counted.step > 0) == rising && bounds_of(Type::i32).contains(Bounds::exactly(furthest));
    return counts ? std::optional(counted) : std::nullopt;
  }

  /// What every iteration adds to the counter, or 0 if that is not one constant.
  [[nodiscard]] std::int64_t step_of(const Region& body, const Instruction& counter) const {
    const auto updates = [&](const Instruction& entry) {
      return entry.op == Op::store && entry.slot() == counter.slot();
    };
    int count = 0;
    walk(body, [&](const Instruction& entry) { count += updates(entry) ? 1 : 0; });
    const auto update = std::ranges::find_if(body, updates);
    if (count != 1 || update == body.end()) return 0;
    const Instruction& next = *definitions_[update->operands[0].id];
    if (next.op != Op::add || next.operands[0] != counter.result) return 0;
    const Instruction& step = *definitions_[next.operands[1].id];
    return step.op == Op::constant ? step.constant().integer() : 0;
  }

  /// After `promote_slots`, the loop's exits copy its variables to slots that nothing else stores to. Such a copy can
  /// be the variable itself, and a value from outside can be stored before the loop. Gives what is left of the exit.
  Region hoist_exit_stores(std::span<const Instruction> header, std::span<const Instruction> exit) {
    Region left;
    std::set<std::uint32_t> taken;
    const bool only_stores = std::ranges::all_of(
        exit, [](const Instruction& entry) { return entry.op == Op::store && entry.index_count() == 0; });
    for (const Instruction& store : exit) {
      const Instruction* def = only_stores ? definitions_[store.operands[0].id] : nullptr;
      if (def != nullptr && !defined_in(header, def->result)) {
        copy(store);
      } else if (def != nullptr && def->op == Op::load && def->operands.empty() && taken.insert(def->slot()).second) {
        merged_[store.slot()] = def->slot();
      } else {
        left.push_back(store);
      }
    }
    return left;
  }

  void rebuild(const Instruction& loop, const CountedLoop& counted) {
    const std::span body = loop.regions[0];
    const std::span exit = body[counted.test].regions[0];
    const std::span rest = body.subspan(counted.test + 1);
    const auto rewrite_all = [&](std::span<const Instruction> instructions, Value counter) {
      for (const Instruction& instruction : instructions) {
        if (!builder().reachable()) return;
        builder().set_position(instruction.position);
        if (&instruction == counted.counter && counter) {
          replace(instruction.result, counter);
        } else {
          rewrite(instruction);
        }
      }
    };

    // The exit's own code must not run after another break.
    const std::uint32_t finished = builder().add_slot({.type = Type::boolean});
    const bool breaks = std::ranges::any_of(rest, [&](const Instruction& entry) {
      return entry.op == Op::break_ || std::ranges::any_of(entry.regions, [&](const Region& region) {
               return jumps_to(region, Op::break_, loop.label());
             });
    });
    const Region last = hoist_exit_stores(body.first(counted.test), exit.first(exit.size() - 1));
    builder().store(finished, builder().boolean(true));
    Value end = mapped(counted.end);
    if (counted.limit) end = builder().apply(Op::min, {end, builder().i32(static_cast<std::int32_t>(*counted.limit))});
    end = builder().apply(Op::add, {end, builder().i32(counted.past_end)});
    builder().for_(builder().load(counted.counter->slot()), end, counted.step, [&](Value counter, Label label) {
      replace_label(loop.label(), label);
      builder().store(finished, builder().boolean(false));
      rewrite_all(body.first(counted.test), counter);
      rewrite_all(rest, counter);
      builder().store(finished, builder().boolean(true));
    });
    builder().if_(breaks ? builder().load(finished) : builder().boolean(true), [&] {
      rewrite_all(body.first(counted.test), {});
      rewrite_all(last, {});
    });
  }

  std::vector<const Instruction*> definitions_;
  Ranges ranges_;
  std::map<std::uint32_t, std::uint32_t> merged_;
};

}  // namespace

Kernel count_loops(const Kernel& kernel) { return LoopCounter(kernel).run(); }

}  // namespace polykern::ir
