#include "ir/transform/coarsen.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "ir/atomics.hpp"
#include "ir/transform/flatten_accesses.hpp"

namespace polykern::ir {

Coarsener::Coarsener(const Kernel& source, Builder& builder, std::vector<Cell> cells)
    : source_(source),
      builder_(builder),
      patterns_(source),
      cells_(std::move(cells)),
      values_(cells_.size(), std::vector<Value>(source.value_count)),
      slots_(cells_.size()),
      labels_(source.label_count) {
  for (const Slot& slot : source.slots) {
    std::uint32_t copy = 0;
    for (std::size_t cell = 0; cell < cells_.size(); ++cell) {
      if (cell == 0 || slot.table.empty()) copy = builder.add_slot(slot);
      slots_[cell].push_back(copy);
    }
  }
}

void Coarsener::clear_slots() {
  for (const std::vector<std::uint32_t>& copies : slots_) {
    for (std::size_t index = 0; index < copies.size(); ++index) {
      const Slot& slot = source_.slots[index];
      const Value zero = builder_.constant(slot.type, 0);
      if (slot.length == 0) {
        builder_.store(copies[index], zero);
      } else if (slot.table.empty()) {
        builder_.for_(builder_.i32(0), builder_.constant(Type::i32, slot.length), 1,
                      [&](Value element, Label) { builder_.store(copies[index], element, zero); });
      }
    }
  }
}

std::vector<Emitted> Coarsener::compute() {
  Members all(cells_.size());
  std::iota(all.begin(), all.end(), 0);
  jam_region(source_.body, all);
  return std::exchange(results_, {});
}

void Coarsener::put(const std::vector<Emitted>& results) {
  // Neighbours that are wanted together stay in one region, where their stores can be joined.
  std::vector<Value> conditions;
  for (const Cell& cell : cells_) {
    if (std::ranges::find(conditions, cell.wanted) == conditions.end()) conditions.push_back(cell.wanted);
  }
  for (const Value condition : conditions) {
    const auto write = [&] {
      for (const auto& [cell, output, component, value] : results) {
        if (cells_[cell].wanted != condition) continue;
        const Value offset = output_offset(builder_, output, cells_[cell].at, component);
        builder_.put(output, offset, value);
      }
    };
    if (!condition || builder_.constant_of(condition) == Constant{Type::boolean, 1}) {
      write();
    } else {
      builder_.if_(condition, write);
    }
  }
}

void Coarsener::jam_region(const Region& region, const Members& members) {
  for (const Instruction& instruction : region) {
    if (!builder_.reachable()) return;
    builder_.set_position(instruction.position);
    jam(instruction, members);
  }
}

void Coarsener::jam(const Instruction& instruction, const Members& members) {
  if (!instruction.regions.empty()) {
    for (const Members& together : alike(members, patterns_.flow(instruction))) jam_control(instruction, together);
  } else if (instruction.op == Op::emit) {
    for (const std::size_t cell : members) {
      results_.push_back({cell, instruction.output(), instruction.component(), mapped(cell, instruction.operands[0])});
    }
  } else if (instruction.op == Op::store || is_atomic(instruction.op)) {
    for (const std::size_t cell : members) {
      if (const Value old = copy(instruction, cell)) replace(cell, instruction.result, old);
    }
  } else if (!instruction.result) {
    copy(instruction, members.front());
  } else {
    for (const Members& together : alike(members, patterns_.axes(instruction.result))) {
      const Value result = copy(instruction, together.front());
      for (const std::size_t cell : together) replace(cell, instruction.result, result);
    }
  }
}

std::vector<Coarsener::Members> Coarsener::alike(const Members& members, Axes axes) const {
  std::vector<Members> sorted;
  for (const std::size_t cell : members) {
    const auto agrees = [&](const Members& others) {
      for (std::uint32_t axis = 0; axis < 3; ++axis) {
        if ((axes & axis_bit(axis)) != 0 && cells_[cell].at[axis] != cells_[others.front()].at[axis]) return false;
      }
      return true;
    };
    const auto found = std::ranges::find_if(sorted, agrees);
    (found == sorted.end() ? sorted.emplace_back() : *found).push_back(cell);
  }
  return sorted;
}

Value Coarsener::copy(const Instruction& instruction, std::size_t cell) {
  if (instruction.op == Op::cell) return cells_[cell].at[instruction.axis()];
  Instruction clone = instruction;
  for (Value& operand : clone.operands) operand = mapped(cell, operand);
  if (clone.names(Names::slot)) clone.set_slot(slots_[cell][clone.slot()]);
  if (clone.is(Trait::jump)) clone.set_label(labels_[clone.label()]);
  return builder_.append(std::move(clone));
}

void Coarsener::jam_control(const Instruction& control, const Members& members) {
  const auto operand = [&](std::size_t index) { return mapped(members.front(), control.operands[index]); };
  const auto body = [&](Label label) {
    labels_[control.label()] = label;
    jam_region(control.regions[0], members);
  };
  if (control.op == Op::if_) {
    builder_.if_(
        operand(0), [&] { jam_region(control.regions[0], members); }, [&] { jam_region(control.regions[1], members); });
  } else if (control.op == Op::loop) {
    builder_.loop(body);
  } else {
    builder_.for_(operand(0), operand(1), control.step(), [&](Value counter, Label label) {
      for (const std::size_t cell : members) replace(cell, control.result, counter);
      body(label);
    });
  }
}

}  // namespace polykern::ir
