// Replaces every JavaScript number of a draft by machine types, as the language's rules for numbers say.
//
//   %1: number = mul %s, 16807.0                    %1: i64 = mul (convert %s), 16807
//   %2: number = rem %1, 2147483647.0      =>       %2: i32 = convert (rem %1, 2147483647)
#include "ir/js/numbers/passes.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "ir/js/numbers/forms.hpp"
#include "ir/js/numbers/kinds.hpp"
#include "ir/rewriter.hpp"

namespace polykern::ir::js {
namespace {

/// The slots that hold the forms of a slot of numbers.
struct SlotForms {
  std::optional<std::uint32_t> low{};
  std::uint32_t rough = 0;
  std::optional<std::uint32_t> wide{};
};

/// The type of an output that has these components: f32, unless that would round a whole number.
Element element_for(const std::vector<NumberKind>& components) {
  if (std::ranges::none_of(components, &NumberKind::large)) return Element::f32;
  Interval range;
  Origin origin = 0;
  for (const NumberKind& component : components) {
    range = hull(range, component.range);
    origin |= component.origin;
  }
  const NumberKind all(range, origin);
  if (range.non_finite || range.fraction) return Element::f64;
  if (all.narrow()) return all.narrow_type() == Type::i32 ? Element::i32 : Element::u32;
  if (all.wide_type == Type::u64) return Element::u64;
  return all.wide_type == Type::i64 || range.magnitude() < 0x1p63 ? Element::i64 : Element::f64;
}

class FormChooser : public Rewriter {
 public:
  explicit FormChooser(const Kernel& draft)
      : Rewriter(draft), kinds_(draft), numbers_(builder()), forms_(draft.value_count), slots_(draft.slots.size()) {
    for (std::uint32_t slot = 0; slot < draft.slots.size(); ++slot) {
      if (draft.slots[slot].type == Type::number) add_slot_forms(slot);
    }
    std::map<std::uint32_t, std::vector<NumberKind>> results;
    for (const Instruction& instruction : draft.body) {
      if (instruction.op == Op::emit && instruction.operands[0].type == Type::number)
        results[instruction.output()].push_back(kinds_.at(instruction, 0));
    }
    for (const auto& [output, kinds] : results) builder().outline().outputs[output].element = element_for(kinds);
  }

 protected:
  void rewrite(const Instruction& instruction) override {
    const Op op = instruction.op;
    const bool on_numbers = !instruction.operands.empty() && instruction.operands.back().type == Type::number;
    if (instruction.is(Trait::indexed) || op == Op::atomic) {
      access(instruction);
    } else if (instruction.result.type == Type::number) {
      forms_[instruction.result.id] = compute(instruction);
    } else if (!on_numbers) {
      copy(instruction);
    } else if (op == Op::wrap) {
      replace(instruction.result, numbers_.to_int32(operand(instruction, 0)));
    } else if (op == Op::convert) {
      replace(instruction.result, numbers_.converted(operand(instruction, 0), instruction.result.type));
    } else if (op == Op::emit) {
      const Type type = value_type(builder().outline().outputs[instruction.output()].element);
      builder().emit(instruction.output(), instruction.component(), numbers_.converted(operand(instruction, 0), type));
    } else if (const Interval outcome = kinds_.of(instruction.result).range; outcome.low == outcome.high) {
      replace(instruction.result, builder().boolean(outcome.low != 0));
    } else {
      replace(instruction.result, numbers_.compare(op, operand(instruction, 0), operand(instruction, 1)));
    }
  }

 private:
  [[nodiscard]] Number operand(const Instruction& instruction, std::size_t index) const {
    return {kinds_.at(instruction, index), forms_[instruction.operands[index].id]};
  }

  Forms compute(const Instruction& instruction) {
    const Op op = instruction.op;
    if (op == Op::constant) return numbers_.from_exact(builder().constant({Type::f64, instruction.constant().bits}));
    if (op == Op::convert) {
      const Value value = mapped(instruction.operands[0]);
      return value.type == Type::f32 ? numbers_.from_float(value) : numbers_.from_exact(value);
    }
    const NumberKind result = kinds_.of(instruction.result);
    const bool is_wide = kinds_.is_wide(instruction.result);
    if (op == Op::select) {
      return numbers_.select(mapped(instruction.operands[0]), operand(instruction, 1), operand(instruction, 2), result,
                             is_wide);
    }
    if (const Instruction* division = kinds_.division_in(instruction)) {
      return numbers_.divide_whole(op, operand(*division, 0), operand(*division, 1), kinds_.form_of(*division));
    }
    const Number a = operand(instruction, 0);
    const Number b = operand(instruction, instruction.operands.size() - 1);
    // In code that never runs, not even a sine is a fraction.
    const bool whole = !a.range.fraction && !b.range.fraction && !result.range.fraction && op != Op::div;
    if (whole && is_rounding(op)) return a.forms;
    if (whole && (op == Op::pow || info(op).accepts(Type::i32))) {
      // The low bits of a choice would take a second choice.
      if (is_wide && (op == Op::min || op == Op::max) && common_wide_type({a, b, result}) != Type::f64)
        return numbers_.wide_arithmetic(op, a, b, result);
      const Forms forms =
          op == Op::pow ? numbers_.whole_power(a, b, result) : numbers_.whole_arithmetic(op, a, b, result);
      return is_wide ? numbers_.wide_arithmetic(op, a, b, result).with_low(forms.low) : forms;
    }
    if (is_wide) return numbers_.wide_arithmetic(op, a, b, result);
    if (op == Op::div) return numbers_.from_float(numbers_.divide(a, b));
    std::vector<Value> reals{numbers_.real(a)};
    if (instruction.operands.size() == 2) reals.push_back(numbers_.real(b));
    return numbers_.from_float(builder().apply(op, reals));
  }

  void add_slot_forms(std::uint32_t slot) {
    const auto add = [&](Type type) { return builder().add_slot(slot_as(type, source().slots[slot])); };
    const NumberKind kind = kinds_.of_slot(slot);
    slots_[slot].rough = add(Type::f32);
    const bool is_wide = kinds_.is_wide_slot(slot);
    // A 64-bit integer has its low bits in it. With a copy beside it, no loop over it would be seen as a reduction.
    if (!kind.range.fraction && (!is_wide || kind.wide_type == Type::f64)) slots_[slot].low = add(Type::i32);
    if (is_wide) slots_[slot].wide = add(kind.wide_type);
  }

  void access(const Instruction& instruction) {
    Instruction typed = remapped(instruction);
    const bool of_input = instruction.names(Names::input);
    const std::size_t indices = indices_in(instruction);
    for (std::size_t axis = 0; axis < indices; ++axis) {
      if (instruction.operands[axis].type != Type::number) continue;
      const std::int64_t size =
          of_input ? source().inputs[instruction.input()].shape[axis].high : source().slots[instruction.slot()].length;
      typed.operands[axis] = numbers_.index(operand(instruction, axis), size);
    }
    const Value index = instruction.index_count() > 0 ? typed.operands[0] : Value{};
    if (of_input || source().slots[instruction.slot()].type != Type::number) {
      if (const Value result = builder().append(std::move(typed))) replace(instruction.result, result);
    } else if (instruction.op == Op::load) {
      forms_[instruction.result.id] = load(instruction.slot(), index);
    } else {
      store(instruction.slot(), index, operand(instruction, instruction.operands.size() - 1));
    }
  }

  /// Whether a slot keeps the nearest float32. One that may be large keeps a rough one, and is corrected where it is
  /// used.
  [[nodiscard]] bool keeps_nearest(std::uint32_t slot) const {
    const NumberKind kind = kinds_.of_slot(slot);
    return kind.small() || kind.floating() || !source().slots[slot].table.empty();
  }

  Forms load(std::uint32_t slot, Value index) {
    const SlotForms& forms = slots_[slot];
    const Value rough = builder().load(forms.rough, index);
    const Value low = forms.low ? builder().load(*forms.low, index) : Value{};
    if (!forms.wide)
      return low ? Forms{.low = low, .rough = rough, .nearest = keeps_nearest(slot)} : numbers_.from_float(rough);
    Forms wide = numbers_.from_wide(builder().load(*forms.wide, index), kinds_.of_slot(slot), rough);
    if (low) return wide.with_low(low);
    if (is_integer(wide.wide.type)) return wide;
    // A search among float32 data that starts from a large number then stays a search in float32.
    wide.rough = rough;
    return wide;
  }

  void store(std::uint32_t slot, Value index, const Number& number) {
    const SlotForms& forms = slots_[slot];
    if (forms.wide) builder().store(*forms.wide, index, numbers_.wide(number, kinds_.of_slot(slot).wide_type));
    const bool nearest = forms.wide || keeps_nearest(slot);
    builder().store(forms.rough, index, nearest ? numbers_.real(number) : numbers_.rough(number));
    if (forms.low) builder().store(*forms.low, index, number.forms.low);
  }

  NumberKinds kinds_;
  FormBuilder numbers_;
  std::vector<Forms> forms_;
  std::vector<SlotForms> slots_;
};

}  // namespace

Kernel choose_forms(const Kernel& draft) { return FormChooser(draft).run(); }

}  // namespace polykern::ir::js
