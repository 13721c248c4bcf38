// A store past the end of a local array fails the call, so the loop whose counter led there may as well end. That
// bounds the counter by the array's length, and with it all that the loop adds up, where its own bound comes from data.
//
//   if (le 25, %i) { fail }      =>      if (le 25, %i) { fail; break }
#include "ir/js/numbers/passes.hpp"

#include <map>

namespace polykern::ir::js {
namespace {

class FailedLoops {
 public:
  explicit FailedLoops(const Kernel& draft) : definitions_(definitions(draft)) {}

  /// Adds the exits to a copy of the draft's loop.
  void add_exits(Instruction& loop) {
    is_counter_.clear();
    walk(loop.regions[0], [&](const Instruction& store) {
      if (store.op != Op::store || store.index_count() > 0) return;
      const Instruction* before = variable_behind(store.operands[0]);
      const bool steps = before != nullptr && before->slot() == store.slot();
      is_counter_[store.slot()] = steps && !is_counter_.contains(store.slot());
    });
    add_exits(loop.regions[0], loop.label());
  }

 private:
  /// The load of a variable from which the value differs by a constant, if there is one.
  [[nodiscard]] const Instruction* variable_behind(Value value) const {
    const Instruction* maker = definitions_[value.id];
    if (maker->op == Op::trunc) maker = definitions_[maker->operands[0].id];
    if ((maker->op == Op::add || maker->op == Op::sub) && definitions_[maker->operands[1].id]->op == Op::constant)
      maker = definitions_[maker->operands[0].id];
    return maker->op == Op::load && maker->operands.empty() ? maker : nullptr;
  }

  /// A check within a branch would bound nothing.
  void add_exits(Region& region, Label loop) {
    for (Instruction& check : region) {
      if (check.op == Op::block) add_exits(check.regions[0], loop);
      if (check.op != Op::if_ || check.regions[0].size() != 1) continue;
      const Instruction& failure = check.regions[0].front();
      if (!failure.is_mistake() || failure.mistake() != Mistake::array_grows) continue;
      const Instruction& test = *definitions_[check.operands[0].id];
      const Instruction* index = test.op == Op::le ? variable_behind(test.operands[1]) : nullptr;
      if (index != nullptr && is_counter_[index->slot()])
        check.regions[0].emplace_back(Instruction{.op = Op::break_}).set_label(loop);
    }
  }

  std::vector<const Instruction*> definitions_;
  std::map<std::uint32_t, bool> is_counter_;
};

}  // namespace

Kernel leave_failed_loops(const Kernel& draft) {
  Kernel result = draft;
  FailedLoops loops(draft);
  walk(result.body, [&](Instruction& loop) {
    if (loop.op == Op::loop) loops.add_exits(loop);
  });
  return result;
}

}  // namespace polykern::ir::js
