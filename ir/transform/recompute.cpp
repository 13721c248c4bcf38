#include "ir/transform/recompute.hpp"

#include <map>
#include <utility>

namespace polykern::ir {

Value recompute(Builder& builder, const std::vector<const Instruction*>& slice,
                const std::function<Value(const Instruction&)>& substitute,
                const std::function<bool(const Instruction&)>& keeps_ranges) {
  std::map<std::uint32_t, Value> built;
  for (const Instruction* maker : slice) {
    Value& result = built[maker->result.id] = substitute(*maker);
    if (result) continue;
    Instruction twin = *maker;
    for (Value& operand : twin.operands) operand = built.at(operand.id);
    if (!keeps_ranges || !keeps_ranges(*maker)) twin.forget_ranges();
    result = builder.append(std::move(twin));
  }
  return built.at(slice.back()->result.id);
}

}  // namespace polykern::ir
