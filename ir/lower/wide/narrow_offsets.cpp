#include "ir/lower/wide/narrow_offsets.hpp"

#include "ir/rewriter.hpp"

namespace polykern::ir {
namespace {

class OffsetNarrower : public Rewriter {
 public:
  explicit OffsetNarrower(const Kernel& kernel) : Rewriter(kernel), low_halves_(kernel.value_count) {}

 protected:
  void rewrite(const Instruction& instruction) override {
    if (instruction.is(Trait::flat)) {
      Instruction access = remapped(instruction);
      access.operands[0] = low_half(instruction.operands[0]);
      if (const Value result = builder().append(std::move(access))) replace(instruction.result, result);
      return;
    }
    copy(instruction);
    if (instruction.result.type == Type::i64) low_halves_[instruction.result.id] = narrowed(instruction);
  }

 private:
  /// The same operation on low halves, for those whose low half depends on nothing else.
  Value narrowed(const Instruction& instruction) {
    const std::vector<Value>& operands = instruction.operands;
    if (instruction.op == Op::convert && is_integer(operands[0].type)) return low_half(operands[0]);
    if (instruction.op != Op::add && instruction.op != Op::mul) return {};
    return builder().apply(instruction.op, {low_half(operands[0]), low_half(operands[1])});
  }

  Value low_half(Value old_value) {
    const Value known = low_halves_[old_value.id];
    return known ? known : builder().convert(Type::i32, mapped(old_value));
  }

  std::vector<Value> low_halves_;
};

}  // namespace

Kernel narrow_offsets(const Kernel& kernel) { return OffsetNarrower(kernel).run(); }

}  // namespace polykern::ir
