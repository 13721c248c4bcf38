// Finds the values that can be computed again in another place, for another cell or another iteration of a loop. That
// is what lets a scheduler fetch them ahead of their use, into shared memory or a packed panel.
//
//   for %k {
//     %a = read in0[%y, (add %k, 1)]       recomputable, given the counter
//     %b = read in0[%y, (load $0)]         not, since it comes through a slot
#pragma once

#include <functional>
#include <vector>

#include "ir/kernel.hpp"

namespace polykern::ir {

/// What follows by pure operations from the launch, the cell and the given values. The kernel must outlive it.
class Recomputable {
 public:
  /// The counter of `loop` is given, and so is the result of each instruction that `is_given` accepts.
  explicit Recomputable(const Kernel& kernel, const Instruction* loop = nullptr,
                        const std::function<bool(const Instruction&)>& is_given = {});

  [[nodiscard]] bool contains(Value value) const { return values_[value.id].def != nullptr; }
  /// The backward slice: the instructions that lead from the given values, which it includes, to this one, each after
  /// its operands. It is empty if the value is not recomputable, or takes too many of them to be worth it.
  [[nodiscard]] std::vector<const Instruction*> slice(Value value) const;

 private:
  struct Derivation {
    const Instruction* def = nullptr;
    bool given = false;
  };

  std::vector<Derivation> values_;
};

}  // namespace polykern::ir
