#include "ir/transform/simplify/branches_to_selects.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "ir/rewriter.hpp"

namespace polykern::ir {
namespace {

constexpr int kMaxCost = 12;

bool is_cheap(Op op) {
  constexpr std::array kOps{Op::add,     Op::sub,    Op::mul,     Op::neg,     Op::abs,     Op::min,    Op::max,
                            Op::bit_and, Op::bit_or, Op::bit_xor, Op::bit_not, Op::shl,     Op::shr,    Op::eq,
                            Op::ne,      Op::lt,     Op::le,      Op::select,  Op::convert, Op::bitcast};
  return std::ranges::find(kOps, op) != kOps.end();
}

class Selector : public Rewriter {
 public:
  using Rewriter::Rewriter;

 protected:
  void rewrite(const Instruction& instruction) override {
    if (instruction.op == Op::if_ && cost_of(instruction) <= kMaxCost) {
      flatten(instruction);
    } else {
      copy(instruction);
    }
  }

 private:
  /// Beyond `kMaxCost` for anything that is dear, or not safe to run when it was not asked for.
  [[nodiscard]] int cost_of(const Instruction& instruction) const {
    if (instruction.op == Op::load || instruction.op == Op::store) {
      return source().slots[instruction.target].length == 0 ? 0 : kMaxCost + 1;
    }
    if (instruction.op != Op::if_) return is_cheap(instruction.op) ? 1 : kMaxCost + 1;
    int cost = 1;
    for (const Region& arm : instruction.regions) {
      for (auto nested = arm.begin(); nested != arm.end() && cost <= kMaxCost; ++nested) cost += cost_of(*nested);
    }
    return cost;
  }

  /// What the variables that a flattened arm stored to hold now.
  using Stores = std::map<std::uint32_t, Value>;

  Value held(const Stores& stores, std::uint32_t slot) {
    const auto found = stores.find(slot);
    return found != stores.end() ? found->second : builder().load(slot);
  }

  void run_both_arms(const Instruction& branch, Stores& stores) {
    std::array<Stores, 2> arms{stores, stores};
    for (std::size_t arm = 0; arm < 2; ++arm) {
      for (const Instruction& instruction : branch.regions[arm]) {
        switch (instruction.op) {
          case Op::load: replace(instruction.result, held(arms.at(arm), instruction.target)); break;
          case Op::store: arms.at(arm)[instruction.target] = mapped(instruction.operands[0]); break;
          case Op::if_: run_both_arms(instruction, arms.at(arm)); break;
          default: copy(instruction);
        }
      }
    }
    for (const Stores& arm : arms) {
      for (const auto& [slot, value] : arm) {
        const Value if_true = held(arms[0], slot);
        stores[slot] = builder().select(mapped(branch.operands[0]), if_true, held(arms[1], slot));
      }
    }
  }

  void flatten(const Instruction& branch) {
    Stores stores;
    run_both_arms(branch, stores);
    for (const auto& [slot, value] : stores) builder().store(slot, value);
  }
};

}  // namespace

Kernel branches_to_selects(const Kernel& kernel) { return Selector(kernel).run(); }

}  // namespace polykern::ir
