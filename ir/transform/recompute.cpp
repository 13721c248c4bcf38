#include "ir/transform/recompute.hpp"

#include <map>
#include <utility>

namespace polykern::ir {

Value recompute(Builder& builder, const std::vector<const Instruction*>& slice,
                const std::function<Value(const Instruction&)>& substitute,
                const std::function<bool(const Instruction&)>& keeps_ranges) {
  std::map<std::uint32_t, Value> built;
  for (const Instruction* def : slice) {
    Value& result = built[def->result.id] = substitute(*def);
    if (result) continue;
    Instruction clone = *def;
    for (Value& operand : clone.operands) operand = built.at(operand.id);
    if (!keeps_ranges || !keeps_ranges(*def)) clone.forget_ranges();
    result = builder.append(std::move(clone));
  }
  return built.at(slice.back()->result.id);
}

}  // namespace polykern::ir
