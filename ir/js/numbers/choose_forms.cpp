#include "ir/js/numbers/choose_forms.hpp"

#include <algorithm>
#include <optional>

#include "ir/atomics.hpp"
#include "ir/evaluate.hpp"
#include "ir/js/numbers/division.hpp"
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

class FormChooser : public Rewriter {
 public:
  explicit FormChooser(const Kernel& draft)
      : Rewriter(draft), kinds_(draft), numbers_(builder()), forms_(draft.value_count), slots_(draft.slots.size()) {
    for (std::uint32_t slot = 0; slot < draft.slots.size(); ++slot) {
      if (draft.slots[slot].type == Type::number) add_slot_forms(slot);
    }
  }

 protected:
  void rewrite(const Instruction& instruction) override {
    const Op op = instruction.op;
    const bool on_numbers = !instruction.operands.empty() && instruction.operands.back().type == Type::number;
    if (op == Op::read || op == Op::atomic || op == Op::load || op == Op::store) {
      access(instruction);
    } else if (instruction.result.type == Type::number) {
      forms_[instruction.result.id] = compute(instruction);
    } else if (!on_numbers) {
      copy(instruction);
    } else if (op == Op::wrap) {
      replace(instruction.result, numbers_.to_int32(operand(instruction, 0)));
    } else if (op == Op::convert) {
      replace(instruction.result, builder().convert(instruction.result.type, numbers_.real(operand(instruction, 0))));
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

  Forms constant(Constant number) {
    const Value exact = builder().constant(Type::f64, number.real());
    Forms forms = numbers_.from_exact(exact);
    if (!is_whole(number.real())) forms.wide = {};
    return forms;
  }

  Forms compute(const Instruction& instruction) {
    const Op op = instruction.op;
    if (op == Op::constant) return constant(instruction.constant());
    if (op == Op::convert) {
      const Value value = mapped(instruction.operands[0]);
      return value.type == Type::f32 ? numbers_.from_float(value) : numbers_.from_exact(value);
    }
    const Kind result = kinds_.of(instruction.result);
    const bool is_wide = kinds_.is_wide(instruction.result);
    if (op == Op::select) {
      return numbers_.select(mapped(instruction.operands[0]), operand(instruction, 1), operand(instruction, 2), result,
                             is_wide);
    }
    if (const Instruction* division = kinds_.division_in(instruction)) {
      return divide_whole(numbers_, op, operand(*division, 0), operand(*division, 1), is_wide);
    }
    const Number a = operand(instruction, 0);
    const Number b = operand(instruction, instruction.operands.size() - 1);
    if (op == Op::div) return divide(numbers_, a, b);
    if (!a.range.fraction && !b.range.fraction && !result.range.fraction) {
      switch (op) {
        case Op::floor:
        case Op::ceil:
        case Op::trunc:
        case Op::round: return a.forms;
        case Op::pow: return numbers_.whole_power(a, b, result);
        case Op::add:
        case Op::sub:
        case Op::mul:
        case Op::neg:
        case Op::abs:
        case Op::min:
        case Op::max:
          return is_wide ? numbers_.wide_arithmetic(op, a, b, result) : numbers_.whole_arithmetic(op, a, b, result);
        default: break;  // In code that never runs, not even a sine is a fraction.
      }
    }
    std::vector<Value> reals{numbers_.real(a)};
    if (instruction.operands.size() == 2) reals.push_back(numbers_.real(b));
    Forms forms = numbers_.from_float(builder().apply(op, reals));
    // A variable that is a fraction on one path may hold all 32 bits of a whole number on another.
    if (op == Op::trunc) {
      forms.low = a.forms.low;
      forms.only_float = a.forms.only_float;
    }
    return forms;
  }

  void add_slot_forms(std::uint32_t slot) {
    const Slot& numbers = source().slots[slot];
    const auto add = [&](Type type) {
      Slot form{.type = type, .length = numbers.length};
      for (const std::uint64_t bits : numbers.table) {
        const Constant entry{Type::number, bits};
        form.table.push_back(evaluate(type == Type::i32 ? Op::wrap : Op::convert, type, {&entry, 1}).bits);
      }
      return builder().add_slot(std::move(form));
    };
    const Kind kind = kinds_.of_slot(slot);
    const bool holds_large_wholes =
        !numbers.table.empty() || std::ranges::any_of(kinds_.stores(slot), [&](const Instruction* store) {
          const Kind stored = kinds_.at(*store, store->operands.size() - 1);
          return !stored.floating() && !stored.small();
        });
    slots_[slot].rough = add(Type::f32);
    if (!kind.range.fraction || holds_large_wholes) slots_[slot].low = add(Type::i32);
    if (kinds_.is_wide_slot(slot)) slots_[slot].wide = add(kind.wide_type());
  }

  void access(const Instruction& instruction) {
    Instruction typed = instruction;
    typed.operands = mapped_operands(instruction);
    const bool of_input = instruction.op == Op::read || instruction.op == Op::atomic;
    const std::size_t indices = instruction.op == Op::atomic ? place_of(instruction).size() : instruction.index_count();
    for (std::size_t axis = 0; axis < indices; ++axis) {
      if (instruction.operands[axis].type != Type::number) continue;
      const std::int64_t size =
          of_input ? source().inputs[instruction.target].shape[axis].high : source().slots[instruction.target].length;
      typed.operands[axis] = numbers_.index(operand(instruction, axis), size);
    }
    const Value index = instruction.index_count() > 0 ? typed.operands[0] : Value{};
    if (of_input || source().slots[instruction.target].type != Type::number) {
      if (const Value result = builder().append(std::move(typed))) replace(instruction.result, result);
    } else if (instruction.op == Op::load) {
      forms_[instruction.result.id] = load(instruction.target, index);
    } else {
      store(instruction.target, index, operand(instruction, instruction.operands.size() - 1));
    }
  }

  /// Whether a slot keeps the nearest float32. One that may be large keeps a rough one, and is corrected where it is
  /// used.
  [[nodiscard]] bool keeps_nearest(std::uint32_t slot) const {
    const Kind kind = kinds_.of_slot(slot);
    return kind.small() || kind.floating() || !source().slots[slot].table.empty();
  }

  Forms load(std::uint32_t slot, Value index) {
    const SlotForms& forms = slots_[slot];
    const Value rough = builder().load(forms.rough, index);
    if (forms.wide) return numbers_.from_wide(builder().load(*forms.wide, index), kinds_.of_slot(slot), rough);
    if (!forms.low) return numbers_.from_float(rough);
    return {.low = builder().load(*forms.low, index), .rough = rough, .nearest = keeps_nearest(slot)};
  }

  void store(std::uint32_t slot, Value index, const Number& number) {
    const SlotForms& forms = slots_[slot];
    const Kind kind = kinds_.of_slot(slot);
    if (forms.wide) {
      builder().store(*forms.wide, index, numbers_.wide(number, kind.wide_type()));
      return builder().store(forms.rough, index, numbers_.real(number));
    }
    builder().store(forms.rough, index, keeps_nearest(slot) ? numbers_.real(number) : numbers_.rough(number));
    if (forms.low)
      builder().store(*forms.low, index, kind.range.fraction ? numbers_.to_int32(number) : number.forms.low);
  }

  Kinds kinds_;
  FormBuilder numbers_;
  std::vector<Forms> forms_;
  std::vector<SlotForms> slots_;
};

}  // namespace

Kernel choose_forms(const Kernel& draft) { return FormChooser(draft).run(); }

}  // namespace polykern::ir::js
