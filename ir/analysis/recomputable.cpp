#include "ir/analysis/recomputable.hpp"

#include <algorithm>
#include <set>

namespace polykern::ir {

Recomputable::Recomputable(const Kernel& kernel, const Instruction* loop,
                           const std::function<bool(const Instruction&)>& is_given)
    : values_(kernel.value_count) {
  walk(kernel.body, [&](const Instruction& instruction) {
    if (!instruction.result) return;
    const bool given = &instruction == loop || (is_given && is_given(instruction));
    const bool follows = info(instruction.op).effect == Effect::pure &&
                         std::ranges::all_of(instruction.operands, [&](Value operand) { return contains(operand); });
    if (given || follows) values_[instruction.result.id] = {&instruction, given};
  });
}

std::vector<const Instruction*> Recomputable::slice(Value value) const {
  constexpr std::size_t kLongest = 200;
  std::vector<const Instruction*> slice;
  std::set<std::uint32_t> seen;
  const std::function<bool(Value)> add = [&](Value needed) {
    if (!seen.insert(needed.id).second) return true;
    const auto [def, given] = values_[needed.id];
    if (!given && (seen.size() > kLongest || !std::ranges::all_of(def->operands, std::cref(add)))) return false;
    slice.push_back(def);
    return true;
  };
  if (!contains(value) || !add(value)) slice.clear();
  return slice;
}

}  // namespace polykern::ir
