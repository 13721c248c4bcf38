// Removes what no output depends on: values, slots, their stores, and the branches and counted loops left empty.
//
//   %2 = mul %0, %1
//   store $0, %2            =>      emit 0.0, %1
//   emit 0.0, %1
#include "ir/transform/simplify/passes.hpp"

#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "ir/atomics.hpp"
#include "ir/rewriter.hpp"

namespace polykern::ir {
namespace {

/// Marks from the outputs backward, so that a cycle which feeds only itself is dead.
class DeadCodeRemover : public Rewriter {
 public:
  explicit DeadCodeRemover(const Kernel& kernel)
      : Rewriter(kernel), stores_(kernel.slots.size()), jumps_(kernel.label_count), slots_(kernel.slots.size()) {
    builder().outline().slots.clear();
    const std::vector<const Instruction*> defs = definitions(kernel);
    collect(kernel.body, nullptr);
    while (!pending_.empty()) {
      const Instruction& instruction = *pending_.back();
      pending_.pop_back();
      for (const Value operand : instruction.operands) mark(defs[operand.id]);
      mark(parents_.at(&instruction));
      if (info(instruction.op).effect == Effect::reads) mark_all(stores_[instruction.slot()]);
      if (instruction.op != Op::if_ && !instruction.regions.empty()) mark_all(jumps_[instruction.label()]);
    }
  }

 protected:
  void rewrite(const Instruction& instruction) override {
    if (!live_.contains(&instruction)) return;
    if (!instruction.names(Names::slot)) return copy(instruction);
    std::optional<std::uint32_t>& slot = slots_[instruction.slot()];
    if (!slot) slot = builder().add_slot(source().slots[instruction.slot()]);
    Instruction renumbered = instruction;
    renumbered.set_slot(*slot);
    copy(renumbered);
  }

 private:
  void collect(const Region& region, const Instruction* parent) {
    for (const Instruction& instruction : region) {
      parents_[&instruction] = parent;
      if (instruction.is(Trait::jump)) {
        jumps_[instruction.label()].push_back(&instruction);
      } else if (instruction.names(Names::slot) && info(instruction.op).effect == Effect::writes) {
        stores_[instruction.slot()].push_back(&instruction);
      }
      if (is_observable(instruction)) mark(&instruction);
      for (const Region& nested : instruction.regions) collect(nested, &instruction);
    }
  }

  /// A general loop counts, since it may never end.
  [[nodiscard]] bool is_observable(const Instruction& instruction) const {
    const Op op = instruction.op;
    if (source().report_out_of_range && (is_atomic(op) || instruction.index_count() > 0)) return true;
    if (is_atomic(op)) return instruction.atomic() != Atomic::load;
    return op == Op::loop || (info(op).effect == Effect::writes && !instruction.names(Names::slot));
  }

  void mark(const Instruction* instruction) {
    if (instruction != nullptr && live_.insert(instruction).second) pending_.push_back(instruction);
  }

  void mark_all(std::vector<const Instruction*>& instructions) {
    for (const Instruction* instruction : instructions) mark(instruction);
    instructions.clear();
  }

  std::unordered_map<const Instruction*, const Instruction*> parents_;
  std::vector<std::vector<const Instruction*>> stores_;
  std::vector<std::vector<const Instruction*>> jumps_;
  std::unordered_set<const Instruction*> live_;
  std::vector<const Instruction*> pending_;
  std::vector<std::optional<std::uint32_t>> slots_;
};

}  // namespace

Kernel remove_dead(const Kernel& kernel) { return DeadCodeRemover(kernel).run(); }

}  // namespace polykern::ir
