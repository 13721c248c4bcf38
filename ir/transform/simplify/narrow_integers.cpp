// Computes in 32 bits what needs no more. C++ makes a 64-bit index of `x * size_t{3}`, but loops are counted, reads
// followed and vectors filled in 32.
//
//   %1 = mul (convert i64 %x), 3      =>      %1 = convert i64 (mul %x, 3)        if the ranges allow
//   %2 = convert i32 (add %a, %b)             %2 = add (convert i32 %a), (convert i32 %b)
#include "ir/transform/simplify/passes.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <utility>

#include "ir/analysis/ranges.hpp"
#include "ir/features.hpp"
#include "ir/rewriter.hpp"
#include "ir/term.hpp"

namespace polykern::ir {
namespace {

/// How far down a formula the low bits are followed.
constexpr int kMaxLowBitsDepth = 6;

bool keeps_low_bits(Op op) {
  constexpr std::array kOps{Op::add, Op::sub, Op::mul, Op::neg, Op::bit_and, Op::bit_or, Op::bit_xor, Op::bit_not};
  return std::ranges::count(kOps, op) > 0;
}

class IntegerNarrower : public Rewriter {
 public:
  explicit IntegerNarrower(const Kernel& kernel)
      : Rewriter(kernel), ranges_(kernel), definitions_(definitions(kernel)) {
    for (std::uint32_t index = 0; Slot & slot : builder().outline().slots) {
      const Interval& range = ranges_.interval_of_slot(index++);
      if (is_integer64(slot.type) && slot.table.empty()) slot.type = range.narrow_type().value_or(slot.type);
    }
  }

 protected:
  void rewrite(const Instruction& instruction) override {
    if (instruction.names(Names::slot)) return access(instruction);
    const bool is_wide =
        info(instruction.op).typing != Typing::special && is_integer64(instruction.operands.back().type);
    const Value result = is_wide ? narrowed(instruction) : Value{};
    result ? replace(instruction.result, result) : copy(instruction);
  }

 private:
  /// The low bits of a value of the new kernel.
  Value low_bits(Type type, Value wide, int depth = kMaxLowBitsDepth) {
    const Instruction& def = builder().definition(wide);
    if (def.op == Op::convert && is_integer64(def.operands[0].type)) return low_bits(type, def.operands[0], depth);
    if (depth == 0 || !keeps_low_bits(def.op)) return builder().convert(type, wide);
    std::vector<Value> operands = def.operands;
    for (Value& operand : operands) operand = low_bits(type, operand, depth - 1);
    return builder().apply(def.op, std::move(operands));
  }

  void access(const Instruction& instruction) {
    const Type type = builder().outline().slots[instruction.slot()].type;
    if (type == source().slots[instruction.slot()].type) return copy(instruction);
    Instruction clone = remapped(instruction);
    if (instruction.op == Op::store) clone.operands.back() = low_bits(type, clone.operands.back());
    if (instruction.op == Op::load) clone.result.type = type;
    if (const Value held = builder().append(std::move(clone)))
      replace(instruction.result, builder().convert(instruction.result.type, held));
  }

  Value narrowed(const Instruction& instruction) {
    const Op op = instruction.op;
    const Type result = instruction.result.type;
    if (op == Op::convert && is_integer(result))
      return is_integer64(result) ? Value{} : low_bits(result, mapped(instruction.operands[0]));
    const std::optional<Type> type = ranges_.narrow_type(instruction);
    if (!type) return info(op).typing == Typing::compare ? compared_without_sign(instruction) : Value{};

    std::vector<Value> operands = mapped_operands(instruction);
    for (Value& operand : std::span(operands).subspan(op == Op::select ? 1 : 0)) operand = low_bits(*type, operand);
    if (op == Op::convert) return builder().convert(result, operands[0]);
    const Value narrow = builder().apply(op, std::move(operands));
    return is_integer64(result) ? builder().convert(result, narrow) : narrow;
  }

  /// The range of an operand before it became a u64, which made a negative one large.
  [[nodiscard]] Interval signed_range(const Instruction& user, std::size_t operand) const {
    const Instruction& def = *definitions_[user.operands[operand].id];
    const bool was_integer = def.op == Op::convert && is_integer(def.operands[0].type);
    return was_integer ? ranges_.interval_at(def, 0) : ranges_.interval_at(user, operand);
  }

  /// For `x - 1 < size`. As a pair of signed tests it tells the ranges about `x`.
  Value compared_without_sign(const Instruction& comparison) {
    const Op op = comparison.op;
    const Interval left = signed_range(comparison, 0);
    const Interval right = signed_range(comparison, 1);
    if (comparison.operands[0].type != Type::u64 || !hull(left, right).fits(Type::i32)) return {};
    const Term a = term(builder(), low_bits(Type::i32, mapped(comparison.operands[0])));
    const Term b = term(builder(), low_bits(Type::i32, mapped(comparison.operands[1])));
    if (op == Op::eq || op == Op::ne) return binary(op, a, b).value;
    if (right.low >= 0) return ((a >= 0) & binary(op, a, b)).value;
    if (left.low >= 0) return ((b < 0) | binary(op, a, b)).value;
    return binary(op, a.to(Type::u32), b.to(Type::u32)).value;
  }

  Ranges ranges_;
  std::vector<const Instruction*> definitions_;
};

}  // namespace

Kernel narrow_integers(const Kernel& kernel) {
  return features_of(kernel).i64 ? remove_dead(IntegerNarrower(kernel).run()) : kernel;
}

}  // namespace polykern::ir
