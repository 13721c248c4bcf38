// Forwards stored values to their loads. Variables remain only where paths join: after a branch, and at the top and the
// end of a loop. Each such place gets a slot of its own, stored to on every way in and loaded once.
//
//   store $0, %a
//   if %c { store $0, %b }       =>      if %c { store $1, %b } else { store $1, %a }
//   %d = load $0                         %d = load $1
//   %e = add %d, (load $0)               %e = add %d, %d
#include "ir/transform/simplify/passes.hpp"

#include <map>
#include <utility>

#include "ir/rewriter.hpp"

namespace polykern::ir {
namespace {

/// Which slots only ever hold 0, their first value.
std::vector<bool> zero_slots(const Kernel& kernel) {
  const std::vector<const Instruction*> defs = definitions(kernel);
  std::vector<std::vector<std::uint32_t>> copies(kernel.slots.size());
  std::vector<std::uint32_t> pending;
  for (std::uint32_t slot = 0; slot < kernel.slots.size(); ++slot) {
    if (!kernel.slots[slot].table.empty()) pending.push_back(slot);
  }
  walk(kernel.body, [&](const Instruction& instruction) {
    if (instruction.op != Op::store) return;
    const Instruction& def = *defs[instruction.operands.back().id];
    if (def.op == Op::load) {
      copies[def.slot()].push_back(instruction.slot());
    } else if (def.op != Op::constant || def.constant().bits != 0) {
      pending.push_back(instruction.slot());
    }
  });
  std::vector<bool> zero(kernel.slots.size(), true);
  while (!pending.empty()) {
    const std::uint32_t slot = pending.back();
    pending.pop_back();
    if (zero[slot]) pending.insert(pending.end(), copies[slot].begin(), copies[slot].end());
    zero[slot] = false;
  }
  return zero;
}

class Promoter : public Rewriter {
 public:
  explicit Promoter(const Kernel& kernel)
      : Rewriter(kernel),
        zero_(zero_slots(kernel)),
        held_(kernel.slots.size()),
        jumps_(kernel.label_count),
        accesses_(kernel.slots.size()),
        seen_(kernel.slots.size()) {
    walk(kernel.body, [&](const Instruction& instruction) {
      if (instruction.names(Names::slot)) ++accesses_[instruction.slot()];
    });
  }

 protected:
  void rewrite(const Instruction& instruction) override {
    if (instruction.op == Op::load || instruction.op == Op::store) return access(instruction);
    if (instruction.op == Op::if_) return branch(instruction);
    if (!instruction.regions.empty()) return labeled(instruction);
    if (instruction.op == Op::break_) store_carriers(jumps_[instruction.label()].end);
    if (instruction.op == Op::continue_) store_carriers(jumps_[instruction.label()].top);
    copy(instruction);
  }

 private:
  /// For each variable that may differ between the paths to one place, the slot that carries it there.
  using Join = std::map<std::uint32_t, std::uint32_t>;
  struct JumpTargets {
    Join top;
    Join end;
  };

  [[nodiscard]] bool is_variable(std::uint32_t slot) const { return source().slots[slot].length == 0; }

  Value held(std::uint32_t slot) {
    return held_[slot] ? held_[slot] : builder().constant(source().slots[slot].type, 0);
  }

  void access(const Instruction& instruction) {
    const std::uint32_t slot = instruction.slot();
    if (!is_variable(slot) && (!zero_[slot] || source().report_out_of_range)) {
      copy(instruction);
    } else if (instruction.op == Op::load) {
      replace(instruction.result, held(slot));
    } else if (!zero_[slot]) {
      held_[slot] = mapped(instruction.operands[0]);
    }
  }

  Join join_for(const Instruction& owner) {
    // Outside loops, a variable that only one arm uses is dead after it. Carrying all those of a long `else if` chain
    // would take time in the square of its length.
    const bool runs_once = owner.op == Op::if_ && loops_ == 0;
    Join join;
    for (const Region& region : owner.regions) {
      std::vector<const Instruction*> accesses;
      walk(region, [&](const Instruction& instruction) {
        if (!instruction.names(Names::slot) || !is_variable(instruction.slot()) || zero_[instruction.slot()]) return;
        accesses.push_back(&instruction);
        ++seen_[instruction.slot()];
      });
      for (const Instruction* access : accesses) {
        const std::uint32_t slot = access->slot();
        if (access->op != Op::store || (runs_once && seen_[slot] == accesses_[slot]) || join.contains(slot)) continue;
        join[slot] = builder().add_slot(source().slots[slot]);
      }
      for (const Instruction* access : accesses) seen_[access->slot()] = 0;
    }
    return join;
  }

  void store_carriers(const Join& join) {
    for (const auto& [variable, carrier] : join) {
      const Instruction& def = builder().definition(held(variable));
      if (def.op != Op::load || def.slot() != carrier) builder().store(carrier, held(variable));
    }
  }

  void load_carriers(const Join& join) {
    for (const auto& [variable, carrier] : join) held_[variable] = builder().load(carrier);
  }

  /// Rewrites one arm of a branch, and puts the variables back as they were. Gives what they held at its end.
  std::vector<Value> arm(const Region& region, const Join& join) {
    std::vector<Value> saved;
    for (const auto& [variable, carrier] : join) saved.push_back(held(variable));
    rewrite_region(region);
    store_carriers(join);
    for (auto value = saved.begin(); const auto& [variable, carrier] : join) {
      *value = std::exchange(held_[variable], *value);
      ++value;
    }
    return saved;
  }

  void branch(const Instruction& instruction) {
    const Value condition = mapped(instruction.operands[0]);
    if (builder().constant_of(condition)) return copy(instruction);
    const Region& then = instruction.regions[0];
    const Region& otherwise = instruction.regions[1];
    const Join join = join_for(instruction);
    // Where one arm jumps away, no paths join, and the other arm needs no region.
    if (!falls_through(then)) {
      builder().if_(condition, [&] { arm(then, join); });
      return rewrite_region(otherwise);
    }
    if (!falls_through(otherwise)) {
      builder().if_(builder().apply(Op::bit_not, {condition}), [&] { arm(otherwise, join); });
      return rewrite_region(then);
    }
    std::vector<Value> first;
    std::vector<Value> second;
    builder().if_(condition, [&] { first = arm(then, join); }, [&] { second = arm(otherwise, join); });
    for (std::size_t index = 0; const auto& [variable, carrier] : join) {
      held_[variable] = first[index] == second[index] ? first[index] : builder().load(carrier);
      ++index;
    }
  }

  void labeled(const Instruction& instruction) {
    JumpTargets& targets = jumps_[instruction.label()];
    targets.end = join_for(instruction);
    // A counted loop also ends at its top.
    if (instruction.op != Op::block) targets.top = instruction.op == Op::for_ ? targets.end : join_for(instruction);
    store_carriers(targets.top);
    copy_around(instruction, [&] {
      load_carriers(targets.top);
      const int deeper = instruction.op == Op::block ? 0 : 1;
      loops_ += deeper;
      rewrite_region(instruction.regions[0]);
      loops_ -= deeper;
      store_carriers(instruction.op == Op::block ? targets.end : targets.top);
    });
    load_carriers(targets.end);
  }

  std::vector<bool> zero_;
  std::vector<Value> held_;
  std::vector<JumpTargets> jumps_;
  std::vector<std::size_t> accesses_;  ///< Of each slot, in the whole kernel.
  std::vector<std::size_t> seen_;      ///< The same in one region, while `join_for` counts them.
  int loops_ = 0;                      ///< Around the instruction that is being rewritten.
};

}  // namespace

Kernel promote_slots(const Kernel& kernel) { return remove_dead(Promoter(kernel).run()); }

}  // namespace polykern::ir
