#include "ir/interpret.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <optional>
#include <span>
#include <unordered_map>
#include <unordered_set>

#include "ir/atomics.hpp"
#include "ir/evaluate.hpp"
#include "ir/interpret/shared_memory.hpp"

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
  return Constant::of_element(element, bits);
}

void store_element(Element element, void* data, std::int64_t offset, std::uint64_t bits) {
  std::memcpy(static_cast<char*>(data) + (static_cast<std::size_t>(offset) * size_of(element)), &bits,
              size_of(element));
}

class Interpreter {
 public:
  /// Takes an output's number, an offset in it, and the value.
  using Sink = std::function<void(std::uint32_t, std::int64_t, const Register&)>;

  Interpreter(const Kernel& kernel, const HostArguments& arguments, Sink sink)
      : kernel_(kernel), arguments_(arguments), sink_(std::move(sink)), registers_(kernel.value_count) {
    for (const Slot& slot : kernel.slots) {
      std::vector<Register>& memory = slots_.emplace_back(slot.shared ? 0 : std::max(slot.length, 1U));
      for (std::size_t index = 0; index < slot.table.size(); ++index) memory[index].bits = slot.table[index];
    }
  }

  void run_cell(Coordinates cell) {
    start(cell);
    run(kernel_.body);
  }

 private:
  friend class GroupInterpreter;

  void start(Coordinates cell) {
    cell_ = cell;
    for (std::size_t slot = 0; slot < slots_.size(); ++slot) {
      if (kernel_.slots[slot].table.empty()) std::ranges::fill(slots_[slot], Register{});
    }
  }

  /// Gives the jump that left the region, or null if it ran to its end.
  const Instruction* run(std::span<const Instruction> region) {
    for (const Instruction& instruction : region) {
      const OpInfo& op = info(instruction.op);
      if (op.effect == Effect::control) {
        if (const Instruction* jump = control(instruction, [&](const Region& nested) { return run(nested); }))
          return jump;
      } else if (instruction.op >= Op::group) {
        run_scheduled(instruction);
      } else if (is_atomic(instruction.op)) {
        const Register old = change(instruction);
        if (instruction.result) registers_[instruction.result.id] = old;
      } else if (op.effect == Effect::writes) {
        write(instruction);
      } else {
        registers_[instruction.result.id] = op.typing == Typing::special ? obtain(instruction) : compute(instruction);
      }
    }
    return nullptr;
  }

  template <typename Run>
  const Instruction* control(const Instruction& instruction, Run run) {
    if (instruction.regions.empty()) return &instruction;
    if (instruction.op == Op::if_) return run(instruction.regions[operand(instruction, 0).bits != 0 ? 0 : 1]);

    const bool counted = instruction.op == Op::for_;
    const std::int64_t end = counted ? operand(instruction, 1).integer() : 0;
    for (std::int64_t counter = counted ? operand(instruction, 0).integer() : 0;;
         counter += counted ? instruction.step() : 0) {
      if (counted) {
        if (instruction.step() > 0 ? counter >= end : counter <= end) return nullptr;
        registers_[instruction.result.id] = {Constant::of_integer(Type::i32, counter).bits};
      }
      const Instruction* jump = run(instruction.regions[0]);
      if (jump != nullptr && jump->target != instruction.target) return jump;
      if (instruction.op == Op::block || (jump != nullptr && jump->op == Op::break_)) return nullptr;
    }
  }

  void run_scheduled(const Instruction& instruction) {
    const std::uint32_t result = instruction.result.id;
    switch (instruction.op) {
      case Op::group: registers_[result] = {static_cast<std::uint64_t>(cell_.at(instruction.target))}; break;
      case Op::invocation: registers_[result] = {invocation_}; break;
      case Op::part: registers_[result] = {wide_[instruction.operands[0].id].at(instruction.immediate)}; break;
      default: move_wide(instruction);
    }
  }

  void move_wide(const Instruction& access) {
    const std::uint32_t target = access.target;
    const std::size_t width = access.result ? access.immediate : access.operands.size() - 1;
    const std::int64_t first = operand(access, 0).integer();
    if (access.op == Op::fetch_wide && operand(access, 1).bits == 0) return wide_[access.result.id].fill(0);
    if (first % static_cast<std::int64_t>(width) != 0) throw InvalidKernel("invalid IR: a wide access is not aligned");
    for (std::size_t part = 0; part < width; ++part) {
      const std::int64_t offset = first + static_cast<std::int64_t>(part);
      if (access.op == Op::put_wide) {
        sink_(target, offset, registers_[access.operands[part + 1].id]);
      } else if (access.op == Op::store_wide) {
        shared_->store(target, offset, invocation_, operand(access, part + 1).bits);
      } else {
        wide_[access.result.id].at(part) =
            access.op == Op::load_wide ? shared_->load(target, offset, invocation_) : element(target, offset).bits;
      }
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
      case Op::native: throw InvalidKernel("the interpreter cannot run GLSL");
      case Op::load: {
        const auto index = slot_index(instruction);
        if (!index) return {};
        if (!kernel_.slots[target].shared) return slots_[target][*index];
        return {shared_->load(target, static_cast<std::int64_t>(*index), invocation_)};
      }
      default: {
        const auto offset = input_offset(instruction);
        return offset ? element(target, *offset) : Register{};
      }
    }
  }

  /// Gives what the element was.
  [[nodiscard]] Register change(const Instruction& atomic) const {
    const auto offset = input_offset(atomic);
    if (!offset) return {};
    const Register old = element(atomic.target, *offset);
    const Element type = kernel_.inputs[atomic.target].element;
    std::array<Constant, 2> given;
    for (std::size_t index = 0; const Value value : arguments_of(atomic)) {
      given.at(index++) = {value.type, registers_[value.id].bits};
    }
    const Constant now = after(atomic.atomic(), type, {value_type(type), old.bits},
                               std::span(given).first(argument_count(atomic.atomic())));
    store_element(type, const_cast<void*>(arguments_.inputs[atomic.target].data), *offset, now.bits);
    return old;
  }

  void write(const Instruction& instruction) {
    const std::uint32_t target = instruction.target;
    if (instruction.op == Op::fail) {
      const auto failure = static_cast<Failure>(target);
      throw CellFailure(instruction.is_mistake() ? describe(instruction.mistake()) : describe(failure),
                        instruction.position, cell_, failure);
    }
    const Register& value = registers_[instruction.operands.back().id];
    if (instruction.op == Op::store) {
      const auto index = slot_index(instruction);
      if (index && kernel_.slots[target].shared) {
        shared_->store(target, static_cast<std::int64_t>(*index), invocation_, value.bits);
      } else if (index) {
        slots_[target][*index] = value;
      }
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
    if (which < instruction.index_count() && instruction.in_range(which)) {
      throw InvalidKernel("invalid IR: an index that is marked as in range is not");
    }
    if (!kernel_.report_out_of_range) return std::nullopt;
    throw CellFailure(fmt::format("index {} is out of range for a length of {}", index, size), instruction.position,
                      cell_);
  }

  [[nodiscard]] std::optional<std::size_t> slot_index(const Instruction& instruction) const {
    const std::uint32_t length = kernel_.slots[instruction.target].length;
    if (length == 0) return 0;
    return checked_index(instruction, 0, length);
  }

  [[nodiscard]] std::optional<std::int64_t> input_offset(const Instruction& instruction) const {
    if (instruction.op == Op::fetch || instruction.op == Op::atomic_at) {
      return operand(instruction, 1).bits != 0 ? std::optional(operand(instruction, 0).integer()) : std::nullopt;
    }
    const std::vector<std::int64_t>& shape = arguments_.inputs[instruction.target].shape;
    std::int64_t offset = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const auto index = checked_index(instruction, axis, shape[axis]);
      if (!index) return std::nullopt;
      offset = (offset * shape[axis]) + *index;
    }
    return offset;
  }

  [[nodiscard]] Register element(std::uint32_t input, std::int64_t offset) const {
    std::int64_t count = 1;
    for (const std::int64_t size : arguments_.inputs[input].shape) count *= size;
    if (offset < 0 || offset >= count) throw InvalidKernel("invalid IR: a valid fetch lies outside its input");
    return {load_element(kernel_.inputs[input].element, arguments_.inputs[input].data, offset).bits};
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
  Coordinates cell_{};  ///< In a scheduled kernel, the group's.
  std::uint32_t invocation_ = 0;
  SharedMemory* shared_ = nullptr;
  std::unordered_map<std::uint32_t, std::array<std::uint64_t, 4>> wide_;  ///< What each wide read gave.
};

/// Runs the invocations one after another from barrier to barrier, and in step through the flow around barriers.
class GroupInterpreter {
 public:
  GroupInterpreter(const Kernel& kernel, const HostArguments& arguments, const Interpreter::Sink& sink)
      : kernel_(kernel), shared_(kernel) {
    for (std::uint32_t invocation = 0; invocation < kernel.group.invocations; ++invocation) {
      Interpreter& member = members_.emplace_back(kernel, arguments, sink);
      member.invocation_ = invocation;
      member.shared_ = &shared_;
    }
    find_waiting(kernel.body);
  }

  void run_group(Coordinates group) {
    shared_ = SharedMemory(kernel_);
    for (Interpreter& member : members_) member.start(group);
    run(kernel_.body);
  }

 private:
  bool find_waiting(const Region& region) {
    const std::size_t before = waiting_.size();
    for (const Instruction& instruction : region) {
      bool waits = instruction.op == Op::barrier;
      for (const Region& nested : instruction.regions) waits = find_waiting(nested) || waits;
      if (waits) waiting_.insert(&instruction);
    }
    return waiting_.size() > before;
  }

  template <typename Ask>
  auto agreed(Ask ask) {
    const auto answer = ask(members_.front());
    for (Interpreter& member : std::span(members_).subspan(1)) {
      if (ask(member) != answer) throw InvalidKernel("invalid IR: a barrier lies in divergent flow");
    }
    return answer;
  }

  const Instruction* run(const Region& region) {
    for (auto next = region.begin();; ++next) {
      const auto first = next;
      next = std::find_if(first, region.end(), [&](const Instruction& one) { return waiting_.contains(&one); });
      const Instruction* jump = agreed([&](Interpreter& member) { return member.run({first, next}); });
      if (jump == nullptr && next != region.end()) jump = run_together(*next);
      if (jump != nullptr || next == region.end()) return jump;
    }
  }

  const Instruction* run_together(const Instruction& instruction) {
    if (instruction.op == Op::barrier) {
      shared_.barrier();
      return nullptr;
    }
    for (const Value operand : instruction.operands) {
      agreed([&](Interpreter& member) { return member.registers_[operand.id].bits; });
    }
    return members_.front().control(instruction, [&](const Region& nested) {
      if (const Value counter = instruction.result) {
        for (Interpreter& member : members_) member.registers_[counter.id] = members_.front().registers_[counter.id];
      }
      return run(nested);
    });
  }

  const Kernel& kernel_;
  SharedMemory shared_;
  std::vector<Interpreter> members_;
  std::unordered_set<const Instruction*> waiting_;  ///< The barriers, and the branches and loops around them.
};

/// Calls `visit` with the coordinates of each tile of the grid.
template <typename Visit>
void for_each_tile(Coordinates grid, std::array<std::uint32_t, 3> tile, Visit visit) {
  const auto within = [&](std::size_t axis, std::int32_t index) {
    return std::int64_t{index} * tile[axis] < grid[axis];
  };
  for (std::int32_t z = 0; within(2, z); ++z) {
    for (std::int32_t y = 0; within(1, y); ++y) {
      for (std::int32_t x = 0; within(0, x); ++x) visit(Coordinates{x, y, z});
    }
  }
}

void interpret_groups(const Kernel& kernel, const HostArguments& arguments, const Interpreter::Sink& write) {
  std::size_t cells = 1;
  for (const std::int32_t size : arguments.grid) cells *= static_cast<std::size_t>(size);
  std::vector<std::vector<bool>> missing;
  missing.reserve(kernel.outputs.size());
  for (const Output& output : kernel.outputs) missing.emplace_back(cells * output.components(), true);
  GroupInterpreter interpreter(kernel, arguments,
                               [&](std::uint32_t output, std::int64_t offset, const Register& value) {
                                 const auto place = static_cast<std::size_t>(offset);
                                 if (place >= missing[output].size() || !missing[output][place]) {
                                   throw InvalidKernel("invalid IR: a result is put twice, or outside its output");
                                 }
                                 missing[output][place] = false;
                                 write(output, offset, value);
                               });
  for_each_tile(arguments.grid, kernel.group.tile, [&](Coordinates group) { interpreter.run_group(group); });
  for (const std::vector<bool>& flags : missing) {
    if (std::ranges::count(flags, true) > 0) throw InvalidKernel("invalid IR: a result is never put");
  }
}

}  // namespace

void interpret(const Kernel& kernel, const HostArguments& arguments, const std::vector<void*>& outputs) {
  const auto write = [&](std::uint32_t output, std::int64_t offset, const Register& value) {
    store_element(kernel.outputs[output].element, outputs[output], offset, value.bits);
  };
  if (kernel.scheduled()) return interpret_groups(kernel, arguments, write);
  Interpreter interpreter(kernel, arguments, write);
  for_each_tile(arguments.grid, {1, 1, 1}, [&](Coordinates cell) { interpreter.run_cell(cell); });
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

std::string describe(Mistake mistake) {
  switch (mistake) {
    case Mistake::loop_limit: return "a loop would make more turns than loopMaxIterations allows";
    case Mistake::endless_loop: return "this loop would never end: nothing that happens in it can make it stop";
    default: return "this write is past the end of a local array, and an array in a kernel cannot grow";
  }
}

std::string describe(Failure failure) {
  switch (failure) {
    case Failure::mistake: return "a loop would pass loopMaxIterations or never end, or a local array would grow";
    case Failure::loop_cut_short: return "the driver cut a long loop short";
    default: return "a whole number grew too large for this backend to hold exactly";
  }
}

}  // namespace polykern::ir
