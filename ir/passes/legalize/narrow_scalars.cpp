#include "ir/passes/legalize/narrow_scalars.hpp"

#include <algorithm>
#include <map>

#include "ir/rewriter.hpp"

namespace polykern::ir {
namespace {

/// The index of each i64 scalar, by the id of a value that is that scalar.
using WideScalars = std::map<std::uint32_t, std::uint32_t>;

bool narrows(const Instruction& instruction) {
  const Type type = instruction.result.type;
  return instruction.op == Op::convert && (type == Type::i32 || type == Type::u32 || type == Type::f32);
}

class Narrower : public Rewriter {
 public:
  Narrower(const Kernel& kernel, const WideScalars& wide) : Rewriter(kernel), wide_(wide) {
    std::vector<Scalar>& scalars = builder().outline().scalars;
    for (std::uint32_t index = 0; index < kernel.scalars.size(); ++index) {
      if (scalars[index].type != Type::i64) continue;
      scalars[index] = {Type::i32, bounds_of(Type::i32)};
      rounded_[index] = static_cast<std::uint32_t>(scalars.size());
      scalars.push_back({Type::f32});
    }
  }

 protected:
  void rewrite(const Instruction& instruction) override {
    const Value result = instruction.result;
    if (instruction.op == Op::scalar && result.type == Type::i64) return;
    const auto found = narrows(instruction) ? wide_.find(instruction.operands[0].id) : wide_.end();
    if (found == wide_.end()) return copy(instruction);
    const std::uint32_t index = result.type == Type::f32 ? rounded_.at(found->second) : found->second;
    replace(result, builder().convert(result.type, builder().scalar(index)));
  }

 private:
  const WideScalars& wide_;
  std::map<std::uint32_t, std::uint32_t> rounded_;
};

}  // namespace

std::optional<Kernel> narrow_scalars(const Kernel& kernel) {
  if (std::ranges::count(kernel.scalars, Type::i64, &Scalar::type) == 0) return std::nullopt;
  WideScalars wide;
  bool computes = false;
  walk(kernel.body, [&](const Instruction& instruction) {
    if (instruction.op == Op::scalar && instruction.result.type == Type::i64)
      wide[instruction.result.id] = instruction.target;
    for (const Value operand : instruction.operands)
      computes = computes || (wide.contains(operand.id) && !narrows(instruction));
  });
  if (computes) return std::nullopt;
  return Narrower(kernel, wide).run();
}

std::vector<std::uint64_t> narrowed_values(std::span<const Scalar> declared, const std::uint64_t* bits) {
  std::vector<std::uint64_t> values(bits, bits + declared.size());
  for (std::size_t index = 0; index < declared.size(); ++index) {
    if (declared[index].type != Type::i64) continue;
    const std::int64_t whole = Constant{Type::i64, bits[index]}.integer();
    values[index] = Constant::of_integer(Type::i32, whole).bits;
    values.push_back(Constant::of_integer(Type::f32, whole).bits);
  }
  return values;
}

}  // namespace polykern::ir
