#include "core/lambda/conversions.hpp"

#include <algorithm>
#include <utility>

#include "core/lambda/needed_doubles.hpp"
#include "ir/rewriter.hpp"

namespace polykern::core {
namespace {

class TypeResolver : public ir::Rewriter {
 public:
  TypeResolver(const ir::Kernel& traced, NeededDoubles needed) : Rewriter(traced), needed_(std::move(needed)) {
    for (std::size_t index = 0; ir::Slot & slot : builder().outline().slots)
      slot.type = resolved(slot.type, needed_.slots[index++]);
  }

 protected:
  void rewrite(const ir::Instruction& instruction) override {
    const ir::Value result = instruction.result;
    const bool takes_double = std::ranges::count(instruction.operands, ir::Type::f64, &ir::Value::type) > 0;
    if (instruction.op != ir::Op::store && result.type != ir::Type::f64 && !takes_double) return copy(instruction);
    const ir::Type type = result ? resolved(result.type, is_needed(instruction)) : result.type;
    if (instruction.op == ir::Op::constant)
      return replace(result, builder().constant(type, instruction.constant().real()));

    ir::Instruction twin = instruction;
    twin.result.type = type;
    twin.operands = mapped_operands(instruction);
    if (instruction.op == ir::Op::store) {
      twin.operands.back() = converted(builder(), builder().outline().slots[twin.slot()].type, twin.operands.back());
    } else if (info(instruction.op).typing != ir::Typing::cast) {
      const ir::Type shared = resolved(ir::Type::f64, is_needed(instruction));
      for (ir::Value& operand : twin.operands) {
        if (is_float(operand.type)) operand = converted(builder(), shared, operand);
      }
    }
    if (const ir::Value made = builder().append(std::move(twin))) replace(result, made);
  }

 private:
  static ir::Type resolved(ir::Type type, bool is_needed) {
    return type == ir::Type::f64 && !is_needed ? ir::Type::f32 : type;
  }

  /// Whether it stays in f64.
  [[nodiscard]] bool is_needed(const ir::Instruction& instruction) const {
    if (instruction.op == ir::Op::load) return needed_.slots[instruction.slot()];
    if (instruction.result.type == ir::Type::f64) return needed_.values[instruction.result.id];
    return std::ranges::all_of(
        instruction.operands, [&](ir::Value operand) { return !is_float(operand.type) || needed_.values[operand.id]; });
  }

  NeededDoubles needed_;
};

}  // namespace

ir::Value converted(ir::Builder& builder, ir::Type type, ir::Value value) {
  if (value.type == type) return value;
  if (type == ir::Type::boolean) return builder.apply(ir::Op::ne, {value, builder.constant(value.type, 0)});
  if (value.type == ir::Type::boolean)
    return builder.select(value, builder.constant(type, 1), builder.constant(type, 0));
  // An integer has the same 64 bits by way of i64 or u64, and its range is known best without that detour.
  const ir::Instruction& maker = builder.definition(value);
  const bool is_detour = maker.op == ir::Op::convert && is_integer(maker.operands[0].type) &&
                         is_integer64(value.type) && is_integer64(type);
  return builder.convert(type, is_detour ? maker.operands[0] : value);
}

ir::Kernel resolve_types(const ir::Kernel& traced, bool has_doubles) {
  NeededDoubles needed =
      has_doubles ? NeededDoubles{std::vector(traced.value_count, true), std::vector(traced.slots.size(), true)}
                  : needed_doubles(traced);
  return TypeResolver(traced, std::move(needed)).run();
}

}  // namespace polykern::core
