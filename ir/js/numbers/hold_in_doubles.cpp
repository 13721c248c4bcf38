// Gives the numbers of a draft in double precision their machine types. Each is exactly JavaScript's f64. Where the
// ranges prove that 32-bit integers give the same, as for indices, counters and hashes, those are used too.
//
//   %2 = add number %0, %1      =>      %2 = add f64 %0, %1
//                                       %3 = add i32 (low bits of %0), (low bits of %1)
#include "ir/js/numbers/passes.hpp"

#include <optional>

#include "ir/analysis/ranges.hpp"
#include "ir/js/numbers/kinds.hpp"
#include "ir/rewriter.hpp"

namespace polykern::ir::js {
namespace {

struct DoubleForms {
  Value real{};  ///< f64.
  Value low{};   ///< i32: its ToInt32.
};

/// A number where it is used.
struct DoubleOperand : DoubleForms {
  Interval range{};
};

/// Finite, whole, and within the type: for i64, that is below 2^53, where a double has not rounded.
bool is_always(Type integer, const Interval& range) { return range.fits(integer) && !range.non_finite; }

/// i32 or u32, if that holds every value.
std::optional<Type> exact_narrow_type(const Interval& range) {
  return range.non_finite ? std::nullopt : range.narrow_type();
}

class DoubleHolder : public Rewriter {
 public:
  explicit DoubleHolder(const Kernel& draft)
      : Rewriter(draft),
        definitions_(definitions(draft)),
        ranges_(draft, {.promoted = true}),
        forms_(draft.value_count),
        slots_(draft.slots.size()) {
    builder().outline().doubles = false;
    for (std::uint32_t slot = 0; slot < draft.slots.size(); ++slot) {
      if (draft.slots[slot].type != Type::number) continue;
      const auto add = [&](Type type) { return builder().add_slot(slot_as(type, draft.slots[slot])); };
      slots_[slot].real = add(Type::f64);
      if (is_always(Type::i64, ranges_.interval_of_slot(slot))) slots_[slot].low = add(Type::i32);
    }
  }

 protected:
  void rewrite(const Instruction& instruction) override {
    const Op op = instruction.op;
    const Value result = instruction.result;
    const bool on_numbers = !instruction.operands.empty() && instruction.operands.back().type == Type::number;
    if (instruction.is(Trait::indexed) || op == Op::atomic) {
      access(instruction);
    } else if (result.type == Type::number) {
      forms_[result.id] = compute(instruction);
    } else if (!on_numbers) {
      copy(instruction);
    } else if (op == Op::wrap) {
      replace(result, operand(instruction, 0).low);
    } else if (op == Op::convert) {
      replace(result, builder().convert(result.type, operand(instruction, 0).real));
    } else {
      const DoubleOperand a = operand(instruction, 0);
      const DoubleOperand b = operand(instruction, 1);
      const Value in_integers = narrow(op, a, b);
      replace(result, in_integers ? in_integers : builder().apply(op, {a.real, b.real}));
    }
  }

 private:
  struct SlotForms {
    std::uint32_t real = 0;
    std::optional<std::uint32_t> low{};
  };

  DoubleOperand operand(const Instruction& instruction, std::size_t index) {
    DoubleOperand number{forms_[instruction.operands[index].id], ranges_.interval_at(instruction, index)};
    const std::optional<Type> type = exact_narrow_type(number.range);
    if (type && !number.range.negative_zero && !is_wrapped(number.low))
      number.real = builder().convert(Type::f64, builder().convert(*type, number.low));
    return number;
  }

  /// Whether low bits only come from a float, which then serves better.
  bool is_wrapped(Value low) { return builder().definition(low).op == Op::wrap; }

  /// From the low bits if they are known apart, and otherwise from the float.
  DoubleForms with_low(Value real, Value low = {}) {
    return {real, low ? builder().convert(Type::i32, low) : builder().cast(Op::wrap, Type::i32, real)};
  }

  /// An operation in the 32-bit type that holds both operands; none if neither does.
  Value narrow(Op op, const DoubleOperand& a, const DoubleOperand& b) {
    const std::optional<Type> type = exact_narrow_type(hull(a.range, b.range));
    if (!type) return {};
    return builder().apply(op, {builder().convert(*type, a.low), builder().convert(*type, b.low)});
  }

  DoubleForms compute(const Instruction& instruction) {
    const Op op = instruction.op;
    if (op == Op::constant) return with_low(builder().constant({Type::f64, instruction.constant().bits}));
    if (op == Op::convert) {
      const Value value = mapped(instruction.operands[0]);
      return with_low(builder().convert(Type::f64, value), is_integer(value.type) ? value : Value{});
    }
    const DoubleOperand a = operand(instruction, op == Op::select ? 1 : 0);
    const DoubleOperand b = operand(instruction, instruction.operands.size() - 1);
    if (op == Op::select) {
      const Value condition = mapped(instruction.operands[0]);
      const bool whole = is_always(Type::i64, hull(a.range, b.range));
      return with_low(builder().select(condition, a.real, b.real),
                      whole ? builder().select(condition, a.low, b.low) : Value{});
    }
    if (is_rounding(op) && !a.range.fraction) return a;
    const Value real =
        instruction.operands.size() == 1 ? builder().apply(op, {a.real}) : builder().apply(op, {a.real, b.real});
    if (const Instruction* division = rounded_division(instruction, definitions_)) {
      const DoubleOperand dividend = operand(*division, 0);
      const DoubleOperand divisor = operand(*division, 1);
      const bool cuts = op == Op::trunc || (op == Op::floor && dividend.range.low >= 0);
      return with_low(real, cuts && divisor.range.low >= 1 ? narrow(Op::div, dividend, divisor) : Value{});
    }
    const bool exact = is_always(Type::i64, hull(hull(a.range, b.range), ranges_.interval_of(instruction.result)));
    return with_low(real, exact ? low_bits(op, a, b) : Value{});
  }

  /// Of an operation on whole numbers that no double rounds; none if the operands' do not give them.
  Value low_bits(Op op, const DoubleOperand& a, const DoubleOperand& b) {
    switch (op) {
      case Op::add:
      case Op::sub:
      case Op::mul: return builder().apply(op, {a.low, b.low});
      case Op::neg: return builder().apply(op, {a.low});
      case Op::abs: return is_always(Type::i32, a.range) ? builder().apply(op, {a.low}) : Value{};
      case Op::min:
      case Op::max:
      case Op::rem: return narrow(op, a, b);
      default: return {};
    }
  }

  /// An i32 that is out of range if the number is no index.
  Value index(const DoubleOperand& number) {
    if (number.range.low > static_cast<double>(kMaxAxis) || number.range.high < 0) return builder().i32(-1);
    const bool needs_check = is_wrapped(number.low) ? !number.range.fits(Type::i32) : may_wrap_into_range(number.range);
    if (!needs_check && !number.range.non_finite) return number.low;
    const Value inside = builder().apply(Op::lt, {builder().constant(Type::f64, -1), number.real});
    return builder().select(inside, builder().convert(Type::i32, number.real), builder().i32(-1));
  }

  void access(const Instruction& instruction) {
    const bool of_numbers = instruction.names(Names::slot) && source().slots[instruction.slot()].type == Type::number;
    const std::size_t stored = of_numbers && instruction.op == Op::store ? 1 : 0;
    Instruction typed = remapped(instruction);
    // Any other number among the operands is an index.
    for (std::size_t axis = 0; axis + stored < instruction.operands.size(); ++axis) {
      if (instruction.operands[axis].type == Type::number) typed.operands[axis] = index(operand(instruction, axis));
    }
    if (!of_numbers) {
      if (const Value result = builder().append(std::move(typed))) replace(instruction.result, result);
      return;
    }
    const auto [real, low] = slots_[instruction.slot()];
    const Value place = instruction.index_count() > 0 ? typed.operands[0] : Value{};
    if (instruction.op == Op::load) {
      forms_[instruction.result.id] =
          with_low(builder().load(real, place), low ? builder().load(*low, place) : Value{});
      return;
    }
    const DoubleOperand number = operand(instruction, instruction.operands.size() - 1);
    builder().store(real, place, number.real);
    if (low) builder().store(*low, place, number.low);
  }

  std::vector<const Instruction*> definitions_;
  Ranges ranges_;
  std::vector<DoubleForms> forms_;
  std::vector<SlotForms> slots_;
};

}  // namespace

Kernel hold_in_doubles(const Kernel& draft) { return DoubleHolder(draft).run(); }

}  // namespace polykern::ir::js
