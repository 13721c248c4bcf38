#include "ir/features.hpp"

namespace polykern::ir {

Features features_of(const Kernel& kernel) {
  Features features;
  const auto note = [&](Type type) {
    features.i64 = features.i64 || is_integer64(type);
    features.f64 = features.f64 || type == Type::f64;
  };
  for (const Input& input : kernel.inputs) note(value_type(input.element));
  for (const Scalar& scalar : kernel.scalars) note(scalar.type);
  for (const Slot& slot : kernel.slots) {
    note(slot.type);
    const std::uint64_t size = size_of(slot.type);
    if (slot.table.empty()) (slot.shared ? features.shared_bytes : features.local_bytes) += size * slot.length;
  }
  walk(kernel.body, [&](const Instruction& instruction) {
    note(instruction.result.type);
    features.native = features.native || instruction.op == Op::native;
    features.may_fail = features.may_fail || instruction.op == Op::fail;
  });
  return features;
}

}  // namespace polykern::ir
