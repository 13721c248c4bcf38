// Takes the test for NaN out of a running minimum or maximum. A sum of magnitudes is NaN just if a term is, and it
// costs one addition an iteration, where the test costs a comparison and a choice, which GPUs do at half the rate.
//
//   for %k {                                 store $1, (abs (load $0))
//     store $0, (min (load $0), %a)    =>    for %k { store $0, (min (load $0), %a) ignoring NaN;  $1 += abs %a }
//   }                                        store $0, (select (ne $1, $1), $1, $0)
#include "backends/gpu/lower/passes.hpp"

#include <map>
#include <set>
#include <utility>

#include "ir/rewriter.hpp"
#include "ir/term.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

class NanDeferrer : public Rewriter {
 public:
  explicit NanDeferrer(const Kernel& kernel) : Rewriter(kernel), users_(kernel.value_count) {
    walk(kernel.body, [&](const Instruction& user) {
      for (const Value operand : user.operands) users_[operand.id].push_back(&user);
    });
  }

 protected:
  void rewrite(const Instruction& instruction) override {
    if (instruction.op == Op::for_) return rewrite_loop(instruction);
    const auto link = links_.find(&instruction);
    if (link == links_.end()) return copy(instruction);
    const auto [sum, operand] = link->second;
    builder().store(sum, (held(sum) + abs(held(sum).with(mapped(operand)))).value);
    Instruction bare = instruction;
    bare.set_ignores_nan();
    copy(bare);
  }

 private:
  /// The `min` and `max` instructions on the way from a variable's loads to its stores, each with its other operand.
  using Chain = std::map<const Instruction*, Value>;

  Term held(std::uint32_t slot) { return term(builder(), builder().load(slot)); }

  void rewrite_loop(const Instruction& loop) {
    std::map<std::uint32_t, std::uint32_t> sums;
    for (const auto& [slot, chain] : chains_in(loop.regions[0])) {
      sums[slot] = builder().add_slot({.type = Type::f32});
      builder().store(sums[slot], abs(held(slot)).value);
      for (const auto& [extreme, operand] : chain) links_[extreme] = {sums[slot], operand};
    }
    copy(loop);
    for (const auto& [slot, sum] : sums) {
      const Term total = held(sum);
      builder().store(slot, select(unequal(total, total), total, held(slot)).value);
    }
  }

  /// For the variables that a loop only passes through `min` and `max`, in a body that runs from end to end.
  [[nodiscard]] std::map<std::uint32_t, Chain> chains_in(const Region& body) const {
    std::map<std::uint32_t, Chain> chains;
    std::map<std::uint32_t, const Instruction*> awaited;
    std::set<std::uint32_t> others;
    for (const Instruction& instruction : body) {
      if (info(instruction.op).effect == Effect::control) return {};
      if (!instruction.names(Names::slot)) continue;
      const std::uint32_t slot = instruction.slot();
      if (instruction.op == Op::load) {
        if (awaited[slot] != nullptr || source().slots[slot] != Slot{.type = Type::f32}) others.insert(slot);
        awaited[slot] = follow(instruction.result, chains[slot]);
        if (awaited[slot] == nullptr || awaited[slot]->slot() != slot) others.insert(slot);
      } else if (instruction.op == Op::store && std::exchange(awaited[slot], nullptr) != &instruction) {
        others.insert(slot);
      }
    }
    std::erase_if(chains, [&](const auto& entry) { return others.contains(entry.first) || entry.second.empty(); });
    return chains;
  }

  /// The store at the chain's end, if there is one.
  const Instruction* follow(Value value, Chain& chain) const {
    while (users_[value.id].size() == 1) {
      const Instruction* user = users_[value.id].front();
      if (user->op == Op::store) return user;
      if (user->op != Op::min && user->op != Op::max) break;
      chain[user] = user->operands[user->operands[0] == value ? 1 : 0];
      value = user->result;
    }
    return nullptr;
  }

  std::vector<std::vector<const Instruction*>> users_;
  std::map<const Instruction*, std::pair<std::uint32_t, Value>> links_;  ///< The sum's slot, and the term.
};

}  // namespace

Kernel defer_nans(const Kernel& kernel) { return NanDeferrer(kernel).run(); }

}  // namespace polykern::gpu
