// Computes both arms of a small branch and chooses between the results, which SIMD lanes and GPUs do faster.
//
//   if %c { store $0, %a } else { store $0, %b }      =>      store $0, (select %c, %a, %b)
#include "ir/transform/simplify/branches_to_selects.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "ir/rewriter.hpp"
#include "ir/transform/simplify/passes.hpp"

namespace polykern::ir {
namespace {

constexpr int kMaxCost = 12;

bool is_cheap(Op op) {
  constexpr std::array kOps{Op::add,     Op::sub,    Op::mul,     Op::neg,     Op::abs,     Op::min,    Op::max,
                            Op::bit_and, Op::bit_or, Op::bit_xor, Op::bit_not, Op::shl,     Op::shr,    Op::eq,
                            Op::ne,      Op::lt,     Op::le,      Op::select,  Op::convert, Op::bitcast};
  return std::ranges::find(kOps, op) != kOps.end();
}

/// Beyond `kMaxCost` for anything that is expensive, or not safe to run when it was not asked for.
int speculation_cost(const Kernel& kernel, const Instruction& instruction) {
  if (instruction.names(Names::slot)) return kernel.slots[instruction.slot()].length == 0 ? 0 : kMaxCost + 1;
  if (instruction.op != Op::if_) return is_cheap(instruction.op) ? 1 : kMaxCost + 1;
  int cost = 1;
  for (const Region& arm : instruction.regions) {
    for (auto nested = arm.begin(); nested != arm.end() && cost <= kMaxCost; ++nested)
      cost += speculation_cost(kernel, *nested);
  }
  return cost;
}

/// What the variables that a flattened arm has stored to hold.
using Stores = std::map<std::uint32_t, Value>;

class IfConverter : public Rewriter {
 public:
  IfConverter(const Kernel& kernel, const BranchTest& chosen) : Rewriter(kernel), chosen_(chosen) {}

 protected:
  void rewrite(const Instruction& instruction) override {
    if (instruction.op != Op::if_ || !chosen_(instruction)) return copy(instruction);
    Stores stores;
    run_both_arms(instruction, stores);
    for (const auto& [slot, value] : stores) builder().store(slot, value);
  }

 private:
  Value held(const Stores& stores, std::uint32_t slot) {
    const auto found = stores.find(slot);
    return found != stores.end() ? found->second : builder().load(slot);
  }

  void speculate(Instruction instruction) {
    instruction.forget_ranges();
    copy(instruction);
  }

  void run_both_arms(const Instruction& branch, Stores& stores) {
    std::array<Stores, 2> arms{stores, stores};
    for (std::size_t arm = 0; arm < 2; ++arm) {
      for (const Instruction& instruction : branch.regions[arm]) {
        switch (instruction.op) {
          case Op::load: replace(instruction.result, held(arms.at(arm), instruction.slot())); break;
          case Op::store: arms.at(arm)[instruction.slot()] = mapped(instruction.operands[0]); break;
          case Op::if_: run_both_arms(instruction, arms.at(arm)); break;
          default: speculate(instruction);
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

  const BranchTest& chosen_;
};

}  // namespace

Kernel branches_to_selects_if(const Kernel& kernel, const BranchTest& chosen) {
  return IfConverter(kernel, chosen).run();
}

Kernel branches_to_selects(const Kernel& kernel) {
  return branches_to_selects_if(
      kernel, [&](const Instruction& branch) { return speculation_cost(kernel, branch) <= kMaxCost; });
}

}  // namespace polykern::ir
