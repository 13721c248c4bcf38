#include "ir/interpret.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <optional>
#include <span>

#include "ir/evaluate.hpp"

namespace polykern::ir {
namespace {

constexpr std::uint32_t kLongSum = 64;

/// A value, with the number of terms that were summed to make it and the sum of their magnitudes.
struct Register {
  std::uint64_t bits = 0;
  double magnitudes = 0;
  std::uint32_t terms = 0;
};

Constant load_element(Element element, const void* data, std::int64_t offset) {
  const std::size_t size = size_of(element);
  std::uint64_t bits = 0;
  static_assert(std::endian::native == std::endian::little);
  std::memcpy(&bits, static_cast<const char*>(data) + (static_cast<std::size_t>(offset) * size), size);
  if (element == Element::i8) return Constant::of_integer(Type::i32, static_cast<std::int8_t>(bits));
  if (element == Element::i16) return Constant::of_integer(Type::i32, static_cast<std::int16_t>(bits));
  return {value_type(element), bits};
}

class Interpreter {
 public:
  /// Takes an output's number, an offset in it, and the value.
  using Sink = std::function<void(std::uint32_t, std::int64_t, const Register&)>;

  Interpreter(const Kernel& kernel, const HostArguments& arguments, Sink sink)
      : kernel_(kernel), arguments_(arguments), sink_(std::move(sink)), registers_(kernel.value_count) {
    for (const Slot& slot : kernel.slots) {
      std::vector<Register>& memory = slots_.emplace_back(std::max(slot.length, 1U));
      for (std::size_t index = 0; index < slot.table.size(); ++index) memory[index].bits = slot.table[index];
    }
  }

  void run_cell(Coordinates cell) {
    cell_ = cell;
    for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
      if (kernel_.slots[slot].table.empty()) std::ranges::fill(slots_[slot], Register{});
    }
    run(kernel_.body);
  }

 private:
  /// Gives the jump that left the region, or null if it ran to its end.
  const Instruction* run(const Region& region) {
    for (const Instruction& instruction : region) {
      const OpInfo& op = info(instruction.op);
      if (op.effect == Effect::control) {
        if (const Instruction* jump = control(instruction)) return jump;
      } else if (op.effect == Effect::writes) {
        write(instruction);
      } else {
        registers_[instruction.result.id] = op.typing == Typing::special ? obtain(instruction) : compute(instruction);
      }
    }
    return nullptr;
  }

  const Instruction* control(const Instruction& instruction) {
    if (instruction.regions.empty()) return &instruction;
    if (instruction.op == Op::if_) return run(instruction.regions[operand(instruction, 0).bits != 0 ? 0 : 1]);

    const bool counted = instruction.op == Op::for_;
    const std::int64_t end = counted ? operand(instruction, 1).integer() : 0;
    for (std::int64_t counter = counted ? operand(instruction, 0).integer() : 0;; counter += instruction.step()) {
      if (counted) {
        if (instruction.step() > 0 ? counter >= end : counter <= end) return nullptr;
        registers_[instruction.result.id] = {Constant::of_integer(Type::i32, counter).bits};
      }
      const Instruction* jump = run(instruction.regions[0]);
      if (jump != nullptr && jump->target != instruction.target) return jump;
      if (instruction.op == Op::block || (jump != nullptr && jump->op == Op::break_)) return nullptr;
    }
  }

  [[nodiscard]] Register compute(const Instruction& instruction) const {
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

  [[nodiscard]] Register obtain(const Instruction& instruction) const {
    const std::uint32_t target = instruction.target;
    switch (instruction.op) {
      case Op::constant: return {instruction.immediate};
      case Op::cell: return {static_cast<std::uint64_t>(cell_.at(target))};
      case Op::grid: return {static_cast<std::uint64_t>(arguments_.grid.at(target))};
      case Op::length: return {static_cast<std::uint64_t>(arguments_.inputs[target].shape[instruction.immediate])};
      case Op::scalar: return {arguments_.scalars[target]};
      case Op::load: {
        const auto index = slot_index(instruction);
        return index ? slots_[target][*index] : Register{};
      }
      default: {
        const auto offset = instruction.op == Op::read ? read_offset(instruction) : fetch_offset(instruction);
        if (!offset) return {};
        return {load_element(kernel_.inputs[target].element, arguments_.inputs[target].data, *offset).bits};
      }
    }
  }

  void write(const Instruction& instruction) {
    const std::uint32_t target = instruction.target;
    if (instruction.op == Op::fail) {
      throw CellFailure(describe(static_cast<Failure>(target)), instruction.position, cell_);
    }
    const Register& value = registers_[instruction.operands.back().id];
    if (instruction.op == Op::store) {
      if (const auto index = slot_index(instruction)) slots_[target][*index] = value;
    } else if (instruction.op == Op::put) {
      sink_(target, operand(instruction, 0).integer(), value);
    } else {
      const auto [width, height, depth] = arguments_.grid;
      const std::int64_t place = (((std::int64_t{cell_[2]} * height) + cell_[1]) * width) + cell_[0];
      const auto component = static_cast<std::int64_t>(instruction.immediate);
      sink_(target, (place * kernel_.outputs[target].components()) + component, value);
    }
  }

  [[nodiscard]] std::optional<std::int64_t> checked_index(const Instruction& instruction, std::size_t which,
                                                          std::int64_t size) const {
    const double index = std::trunc(operand(instruction, which).real());
    if (index >= 0 && index < static_cast<double>(size)) return static_cast<std::int64_t>(index);
    if (instruction.in_range(which)) throw InvalidKernel("invalid IR: an index that is marked as in range is not");
    if (!kernel_.report_out_of_range) return std::nullopt;
    throw CellFailure(fmt::format("index {} is out of range for a length of {}", index, size), instruction.position,
                      cell_);
  }

  [[nodiscard]] std::optional<std::size_t> slot_index(const Instruction& instruction) const {
    const std::uint32_t length = kernel_.slots[instruction.target].length;
    if (length == 0) return 0;
    return checked_index(instruction, 0, length);
  }

  [[nodiscard]] std::optional<std::int64_t> read_offset(const Instruction& instruction) const {
    const std::vector<std::int64_t>& shape = arguments_.inputs[instruction.target].shape;
    std::int64_t offset = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const auto index = checked_index(instruction, axis, shape[axis]);
      if (!index) return std::nullopt;
      offset = (offset * shape[axis]) + *index;
    }
    return offset;
  }

  [[nodiscard]] std::optional<std::int64_t> fetch_offset(const Instruction& instruction) const {
    if (operand(instruction, 1).bits == 0) return std::nullopt;
    std::int64_t count = 1;
    for (const std::int64_t size : arguments_.inputs[instruction.target].shape) count *= size;
    const std::int64_t offset = operand(instruction, 0).integer();
    if (offset < 0 || offset >= count) throw InvalidKernel("invalid IR: a valid fetch lies outside its input");
    return offset;
  }

  [[nodiscard]] Constant operand(const Instruction& instruction, std::size_t index) const {
    const Value value = instruction.operands[index];
    return {value.type, registers_[value.id].bits};
  }

  const Kernel& kernel_;
  const HostArguments& arguments_;
  Sink sink_;
  std::vector<Register> registers_;
  std::vector<std::vector<Register>> slots_;
  Coordinates cell_{};
};

}  // namespace

void interpret(const Kernel& kernel, const HostArguments& arguments, const std::vector<void*>& outputs) {
  Interpreter interpreter(kernel, arguments, [&](std::uint32_t output, std::int64_t offset, const Register& value) {
    const std::size_t size = size_of(kernel.outputs[output].element);
    std::memcpy(static_cast<char*>(outputs[output]) + (static_cast<std::size_t>(offset) * size), &value.bits, size);
  });
  const auto [width, height, depth] = arguments.grid;
  for (std::int32_t z = 0; z < depth; ++z) {
    for (std::int32_t y = 0; y < height; ++y) {
      for (std::int32_t x = 0; x < width; ++x) interpreter.run_cell({x, y, z});
    }
  }
}

std::vector<Sample> interpret_cells(const Kernel& kernel, const HostArguments& arguments,
                                    const std::vector<Coordinates>& cells) {
  const Output& result = kernel.outputs[0];
  const std::size_t components = result.components();
  std::vector<Sample> samples;
  Interpreter interpreter(kernel, arguments, [&](std::uint32_t output, std::int64_t offset, const Register& value) {
    if (output != 0) return;
    const double stored = load_element(result.element, &value.bits, 0).real();
    samples[samples.size() - components + (static_cast<std::size_t>(offset) % components)] = {
        stored, value.terms >= kLongSum ? value.magnitudes : std::abs(stored)};
  });
  for (const Coordinates cell : cells) {
    samples.resize(samples.size() + components);
    interpreter.run_cell(cell);
  }
  return samples;
}

std::string describe(Failure failure) {
  return failure == Failure::loop_limit ? "a loop would make more turns than loopMaxIterations allows"
                                        : "the driver cut a long loop short";
}

}  // namespace polykern::ir
