#include "ir/interpret/interpreter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "ir/atomics.hpp"
#include "ir/evaluate.hpp"

namespace polykern::ir {

static_assert(std::endian::native == std::endian::little, "an element is the first bytes of its bits");

void store_element(Element element, void* data, std::int64_t offset, std::uint64_t bits) {
  std::memcpy(static_cast<char*>(data) + (static_cast<std::size_t>(offset) * size_of(element)), &bits,
              size_of(element));
}

Interpreter::Interpreter(const Kernel& kernel, const HostArguments& arguments, Sink sink)
    : kernel_(kernel), arguments_(arguments), sink_(std::move(sink)), registers_(kernel.value_count) {
  for (const Slot& slot : kernel.slots) {
    std::vector<Register>& memory = slots_.emplace_back(slot.shared ? 0 : std::max(slot.length, 1U));
    for (std::size_t index = 0; index < slot.table.size(); ++index) memory[index].bits = slot.table[index];
  }
}

void Interpreter::run_cell(Coordinates cell) {
  start(cell);
  run(kernel_.body);
}

void Interpreter::start(Coordinates cell) {
  cell_ = cell;
  for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
    if (kernel_.slots[slot].table.empty()) std::ranges::fill(slots_[slot], Register{});
  }
}

const Instruction* Interpreter::run(std::span<const Instruction> region) {
  for (const Instruction& instruction : region) {
    const OpInfo& op = info(instruction.op);
    if (op.effect == Effect::control) {
      if (const Instruction* jump = control(instruction, [&](const Region& nested) { return run(nested); }))
        return jump;
    } else if (op.is(Trait::wide)) {
      move_wide(instruction);
    } else if (is_atomic(instruction.op) || instruction.op == Op::atomic_shared) {
      const Register old = run_atomic(instruction);
      if (instruction.result) registers_[instruction.result.id] = old;
    } else if (op.effect == Effect::writes) {
      write(instruction);
    } else {
      registers_[instruction.result.id] = op.typing == Typing::special ? read(instruction) : compute(instruction);
    }
  }
  return nullptr;
}

void Interpreter::move_wide(const Instruction& access) {
  const std::uint32_t width = access.width();
  const std::int64_t first = operand(access, 0).integer();
  if (access.op == Op::fetch_wide && operand(access, 1).bits == 0) return wide_[access.result.id].fill(0);
  if (access.op == Op::overwrite_wide && operand(access, 1).bits == 0) return;
  if (first % width != 0) throw InvalidKernel("invalid IR: a wide access is not aligned");
  for (std::uint32_t part = 0; part < width; ++part) {
    const std::int64_t offset = first + part;
    if (access.op == Op::put_wide) {
      sink_(access.output(), offset, registers_[access.operands[part + 1].id]);
    } else if (access.op == Op::overwrite_wide) {
      set_element(access.input(), offset, operand(access, part + 2).bits);
    } else if (access.op == Op::store_wide) {
      shared_->store(access.slot(), offset, invocation_, operand(access, part + 1).bits);
    } else {
      wide_[access.result.id].at(part) = access.op == Op::load_wide ? shared_->load(access.slot(), offset, invocation_)
                                                                    : element(access.input(), offset).bits;
    }
  }
}

Register Interpreter::compute(const Instruction& instruction) const {
  if (instruction.op == Op::select) {
    return registers_[instruction.operands[operand(instruction, 0).bits != 0 ? 1 : 2].id];
  }
  std::array<Constant, 3> operands;
  const std::size_t count = instruction.operands.size();
  for (std::size_t index = 0; index < count; ++index) operands.at(index) = operand(instruction, index);
  Register result{evaluate(instruction.op, instruction.result.type, std::span(operands).first(count)).bits};
  if (instruction.op == Op::add || instruction.op == Op::sub) {
    for (std::size_t index = 0; index < count; ++index) {
      const Register& term = registers_[instruction.operands[index].id];
      result.magnitudes += term.terms > 0 ? term.magnitudes : std::abs(operands.at(index).real());
      result.terms = std::min(result.terms + std::max(term.terms, 1U), kLongSum);
    }
  }
  return result;
}

Register Interpreter::read(const Instruction& instruction) const {
  switch (instruction.op) {
    case Op::constant: return {instruction.constant().bits};
    case Op::cell:
    case Op::group: return {static_cast<std::uint64_t>(cell_.at(instruction.axis()))};
    case Op::grid: return {static_cast<std::uint64_t>(arguments_.grid.at(instruction.axis()))};
    case Op::length:
      return {static_cast<std::uint64_t>(arguments_.inputs[instruction.input()].shape[instruction.axis()])};
    case Op::scalar: return {arguments_.scalars[instruction.scalar()]};
    case Op::invocation: return {invocation_};
    case Op::part: return {wide_.at(instruction.operands[0].id).at(instruction.component())};
    case Op::native: throw InvalidKernel("the interpreter cannot run GLSL");
    case Op::load: {
      const auto index = slot_index(instruction);
      if (!index) return {};
      if (kernel_.slots[instruction.slot()].shared) return {shared_->load(instruction.slot(), *index, invocation_)};
      return slots_[instruction.slot()][static_cast<std::size_t>(*index)];
    }
    default: {
      const auto offset = input_offset(instruction);
      return offset ? element(instruction.input(), *offset) : Register{};
    }
  }
}

Register Interpreter::run_atomic(const Instruction& atomic) const {
  std::array<Constant, 2> given;
  for (std::size_t index = 0; const Value value : arguments_of(atomic)) {
    given.at(index++) = {value.type, registers_[value.id].bits};
  }
  const auto changed = [&](Element type, std::uint64_t old) {
    const std::span arguments = std::span(given).first(argument_count(atomic.atomic()));
    return after(atomic.atomic(), type, {value_type(type), old}, arguments).bits;
  };
  if (atomic.op == Op::atomic_shared) {
    const Element type = *element_holding(kernel_.slots[atomic.slot()].type);
    std::uint64_t& bits = shared_->contend(atomic.slot(), operand(atomic, 0).integer(), invocation_);
    return {std::exchange(bits, changed(type, bits))};
  }
  const auto offset = input_offset(atomic);
  if (!offset) return {};
  const Register old = element(atomic.input(), *offset);
  set_element(atomic.input(), *offset, changed(kernel_.inputs[atomic.input()].element, old.bits));
  return old;
}

void Interpreter::write(const Instruction& instruction) {
  if (instruction.op == Op::fail) {
    const Failure failure = instruction.failure();
    throw CellFailure(instruction.is_mistake() ? describe(instruction.mistake()) : describe(failure),
                      instruction.position, cell_, failure);
  }
  const Register& value = registers_[instruction.operands.back().id];
  if (instruction.op == Op::store) {
    const auto index = slot_index(instruction);
    if (!index) return;
    if (kernel_.slots[instruction.slot()].shared)
      return shared_->store(instruction.slot(), *index, invocation_, value.bits);
    slots_[instruction.slot()][static_cast<std::size_t>(*index)] = value;
  } else if (instruction.op == Op::put) {
    sink_(instruction.output(), operand(instruction, 0).integer(), value);
  } else {
    const std::uint32_t output = instruction.output();
    std::int64_t place = 0;
    for (const std::uint32_t axis : axes_of(kernel_.outputs[output]))
      place = (place * arguments_.grid[axis]) + cell_[axis];
    sink_(output, (place * kernel_.outputs[output].components()) + instruction.component(), value);
  }
}

std::optional<std::int64_t> Interpreter::checked_index(const Instruction& instruction, std::size_t which,
                                                       std::int64_t size) const {
  const double index = std::trunc(operand(instruction, which).real());
  if (index >= 0 && index < static_cast<double>(size)) return static_cast<std::int64_t>(index);
  if (which < instruction.index_count() && instruction.in_range(which)) {
    throw InvalidKernel("invalid IR: an index that is marked as in range is not");
  }
  if (!kernel_.report_out_of_range) return std::nullopt;
  throw CellFailure(fmt::format("index {} is out of range for a length of {}", index, size), instruction.position,
                    cell_);
}

std::optional<std::int64_t> Interpreter::slot_index(const Instruction& instruction) const {
  const std::uint32_t length = kernel_.slots[instruction.slot()].length;
  if (length == 0) return 0;
  return checked_index(instruction, 0, length);
}

std::optional<std::int64_t> Interpreter::input_offset(const Instruction& instruction) const {
  if (instruction.is(Trait::flat)) {
    return operand(instruction, 1).bits != 0 ? std::optional(operand(instruction, 0).integer()) : std::nullopt;
  }
  const std::vector<std::int64_t>& shape = arguments_.inputs[instruction.input()].shape;
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const auto index = checked_index(instruction, axis, shape[axis]);
    if (!index) return std::nullopt;
    offset = (offset * shape[axis]) + *index;
  }
  return offset;
}

void Interpreter::require_inside(std::uint32_t input, std::int64_t offset) const {
  std::int64_t count = 1;
  for (const std::int64_t size : arguments_.inputs[input].shape) count *= size;
  if (offset < 0 || offset >= count) throw InvalidKernel("invalid IR: a valid fetch lies outside its input");
}

void Interpreter::set_element(std::uint32_t input, std::int64_t offset, std::uint64_t bits) const {
  require_inside(input, offset);
  store_element(kernel_.inputs[input].element, const_cast<void*>(arguments_.inputs[input].data), offset, bits);
}

Register Interpreter::element(std::uint32_t input, std::int64_t offset) const {
  require_inside(input, offset);
  const Element type = kernel_.inputs[input].element;
  const auto* bytes = static_cast<const char*>(arguments_.inputs[input].data);
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes + (static_cast<std::size_t>(offset) * size_of(type)), size_of(type));
  return {Constant::of_element(type, bits).bits};
}

Constant Interpreter::operand(const Instruction& instruction, std::size_t index) const {
  const Value value = instruction.operands[index];
  return {value.type, registers_[value.id].bits};
}

}  // namespace polykern::ir
