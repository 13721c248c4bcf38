#include "core/export/sequential.hpp"

#include <optional>

#include "ir/atomics.hpp"

namespace polykern::core {

using ir::Op;

std::string SequentialEmitter::expression(const ir::Instruction& instruction, const ir::OperandTexts& operands) {
  const ir::Type type = instruction.result.type;
  switch (instruction.op) {
    case Op::cell: return {"xyz"[instruction.axis()]};
    case Op::grid: return grid(instruction.axis());
    case Op::length: return fmt::format("in{}_size{}", instruction.input(), instruction.axis());
    case Op::scalar: return fmt::format("scalar{}", instruction.scalar());
    case Op::fetch: return fmt::format("{} ? in{}[{}] : {}", operands[1], instruction.input(), operands[0], zero(type));
    default: return computed(instruction.op, operands, instruction.operands.back().type, type);
  }
}

void SequentialEmitter::write(const ir::Instruction& instruction, const ir::OperandTexts& operands) {
  switch (instruction.op) {
    case Op::put: return line("out{}[{}] = {};", instruction.output(), operands[0], operands[1]);
    case Op::atomic_at: return write_atomic(instruction, operands);
    default: return Emitter::write(instruction, operands);
  }
}

void SequentialEmitter::write_cells() {
  const std::vector<ir::Slot>& slots = kernel().slots;
  for (std::size_t index = 0; index < slots.size(); ++index) {
    if (slots[index].length > 0) make_array(index, slots[index]);
  }
  for (const std::size_t axis : {2U, 1U, 0U})
    line("for ({0} {1} = 0; {1} < {2}; ++{1})", variable(ir::Type::i32), "xyz"[axis], grid(axis));
  open("");
  for (std::size_t index = 0; const ir::Slot& slot : slots) {
    if (slot.length == 0) line("{} s{} = {};", variable(slot.type), index, zero(slot.type));
    if (slot.length > 0 && slot.table.empty()) clear_array(index, slot);
    ++index;
  }
  write_region(kernel().body);
  close();
}

std::string SequentialEmitter::grid(std::size_t axis) const {
  const ir::Bounds cells = kernel().grid.at(axis);
  return cells.fixed() ? std::to_string(cells.low) : fmt::format("cells_{}", "xyz"[axis]);
}

/// No other cell is running, so an atomic is a plain read and write.
void SequentialEmitter::write_atomic(const ir::Instruction& atomic, const ir::OperandTexts& operands) {
  const ir::Element element = kernel().inputs[atomic.input()].element;
  const ir::Type type = value_type(element);
  const std::string place = fmt::format("in{}[{}]", atomic.input(), operands[0]);
  if (atomic.result) define_old_value(atomic.result, fmt::format("{} ? {} : {}", operands[1], place, zero(type)));
  if (atomic.atomic() == ir::Atomic::load) return;
  std::string condition = operands[1];
  std::string next = stored(element, operands.back());
  if (atomic.atomic() == ir::Atomic::compare_exchange) {
    condition += fmt::format(" && {}", same_bits(place, stored(element, operands[2])));
  } else if (const std::optional<Op> op = combining_op(atomic.atomic())) {
    next = stored(element, computed(*op, {place, next}, type, type));
  }
  line("if ({}) {} = {};", condition, place, next);
}

}  // namespace polykern::core
