// Runs one cell, or one invocation of a group, an instruction at a time.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <unordered_map>

#include "ir/interpret.hpp"
#include "ir/interpret/shared_memory.hpp"

namespace polykern::ir {

inline constexpr std::uint32_t kLongSum = 64;

/// A value, with the number of terms that were summed to make it and the sum of their magnitudes.
struct Register {
  std::uint64_t bits = 0;
  double magnitudes = 0;
  std::uint32_t terms = 0;
};

void store_element(Element element, void* data, std::int64_t offset, std::uint64_t bits);

class Interpreter {
 public:
  /// Takes an output's number, an offset in it, and the value.
  using Sink = std::function<void(std::uint32_t, std::int64_t, const Register&)>;

  Interpreter(const Kernel& kernel, const HostArguments& arguments, Sink sink);
  void run_cell(Coordinates cell);

 private:
  friend class GroupInterpreter;

  void start(Coordinates cell);
  /// Gives the jump that left the region, or null if it ran to its end.
  const Instruction* run(std::span<const Instruction> region);

  /// `run` runs a nested region.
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
      if (jump != nullptr && jump->label() != instruction.label()) return jump;
      if (instruction.op == Op::block || (jump != nullptr && jump->op == Op::break_)) return nullptr;
    }
  }

  void move_wide(const Instruction& access);
  [[nodiscard]] Register compute(const Instruction& instruction) const;
  [[nodiscard]] Register read(const Instruction& instruction) const;
  /// Gives what the element was.
  [[nodiscard]] Register run_atomic(const Instruction& atomic) const;
  void write(const Instruction& instruction);
  [[nodiscard]] std::optional<std::int64_t> checked_index(const Instruction& instruction, std::size_t which,
                                                          std::int64_t size) const;
  [[nodiscard]] std::optional<std::int64_t> slot_index(const Instruction& instruction) const;
  [[nodiscard]] std::optional<std::int64_t> input_offset(const Instruction& instruction) const;
  void require_inside(std::uint32_t input, std::int64_t offset) const;
  void set_element(std::uint32_t input, std::int64_t offset, std::uint64_t bits) const;
  [[nodiscard]] Register element(std::uint32_t input, std::int64_t offset) const;
  [[nodiscard]] Constant operand(const Instruction& instruction, std::size_t index) const;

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

}  // namespace polykern::ir
