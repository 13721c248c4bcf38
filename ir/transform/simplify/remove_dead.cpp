#include "ir/transform/simplify/remove_dead.hpp"

#include <unordered_map>
#include <unordered_set>

#include "ir/atomics.hpp"
#include "ir/rewriter.hpp"

namespace polykern::ir {
namespace {

bool loads(Op op) { return op == Op::load || op == Op::load_wide; }

/// Marks from the outputs backward, so that a cycle which feeds only itself is dead.
class Liveness {
 public:
  explicit Liveness(const Kernel& kernel)
      : kernel_(kernel), definitions_(definitions(kernel)), stores_(kernel.slots.size()), jumps_(kernel.label_count) {
    survey(kernel.body, nullptr);
    while (!pending_.empty()) {
      const Instruction& instruction = *pending_.back();
      pending_.pop_back();
      for (const Value operand : instruction.operands) mark(definitions_[operand.id]);
      mark(parents_.at(&instruction));
      if (loads(instruction.op)) mark_all(stores_[instruction.target]);
      if (instruction.op != Op::if_ && !instruction.regions.empty()) mark_all(jumps_[instruction.target]);
    }
  }

  [[nodiscard]] bool is_live(const Instruction& instruction) const { return live_.contains(&instruction); }

 private:
  void survey(const Region& region, const Instruction* parent) {
    for (const Instruction& instruction : region) {
      parents_[&instruction] = parent;
      switch (instruction.op) {
        case Op::store_wide:
        case Op::store: stores_[instruction.target].push_back(&instruction); break;
        case Op::break_:
        case Op::continue_: jumps_[instruction.target].push_back(&instruction); break;
        // A general loop stays, since it may never end.
        case Op::loop:
        case Op::emit:
        case Op::put:
        case Op::put_wide:
        case Op::barrier:
        case Op::fail: mark(&instruction); break;
        default: break;
      }
      const bool atomic = is_atomic(instruction.op);
      if (atomic && instruction.atomic() != Atomic::load) mark(&instruction);
      if (kernel_.report_out_of_range && (atomic || instruction.index_count() > 0)) mark(&instruction);
      for (const Region& nested : instruction.regions) survey(nested, &instruction);
    }
  }

  void mark(const Instruction* instruction) {
    if (instruction != nullptr && live_.insert(instruction).second) pending_.push_back(instruction);
  }

  void mark_all(std::vector<const Instruction*>& instructions) {
    for (const Instruction* instruction : instructions) mark(instruction);
    instructions.clear();
  }

  const Kernel& kernel_;
  std::vector<const Instruction*> definitions_;
  std::unordered_map<const Instruction*, const Instruction*> parents_;
  std::vector<std::vector<const Instruction*>> stores_;
  std::vector<std::vector<const Instruction*>> jumps_;
  std::unordered_set<const Instruction*> live_;
  std::vector<const Instruction*> pending_;
};

class Sweeper : public Rewriter {
 public:
  explicit Sweeper(const Kernel& kernel) : Rewriter(kernel), liveness_(kernel), slots_(kernel.slots.size()) {
    builder().outline().slots.clear();
  }

 protected:
  void rewrite(const Instruction& instruction) override {
    if (!liveness_.is_live(instruction)) return;
    if (!loads(instruction.op) && instruction.op != Op::store && instruction.op != Op::store_wide) {
      copy(instruction);
      return;
    }
    std::optional<std::uint32_t>& slot = slots_[instruction.target];
    if (!slot) slot = builder().add_slot(source().slots[instruction.target]);
    Instruction renumbered = instruction;
    renumbered.target = *slot;
    copy(renumbered);
  }

 private:
  Liveness liveness_;
  std::vector<std::optional<std::uint32_t>> slots_;
};

}  // namespace

Kernel remove_dead(const Kernel& kernel) { return Sweeper(kernel).run(); }

}  // namespace polykern::ir
