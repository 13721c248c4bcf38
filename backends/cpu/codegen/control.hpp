// A step's branches and loops: jumps where all lanes go together, and masks where they part.
#pragma once

#include <functional>
#include <optional>

#include "backends/cpu/codegen/values.hpp"

namespace polykern::cpu {

/// But for stores to variables, code never runs with no lane on. So whatever holds where an instruction runs holds for
/// its uniform operands.
class Control {
 public:
  /// `emit_plain` is given each instruction that is not control flow, and each `for_` before it starts.
  Control(Code& code, StepValues& values, std::function<void(const ir::Instruction&)> emit_plain)
      : code_(code), values_(values), emit_plain_(std::move(emit_plain)) {}

  void emit(const ir::Region& region) { emit(region, {}); }

 private:
  struct Loop {
    llvm::BasicBlock* next_iteration = nullptr;
    llvm::BasicBlock* exit = nullptr;
    bool masked = false;
    std::optional<MaskVariable> continued{};  ///< The lanes that wait for the next iteration.
  };

  /// What a region is inside of.
  struct Context {
    Loop* loop = nullptr;
    llvm::BasicBlock* when_none_run = nullptr;  ///< Where to go once jumps have turned off every lane.
  };

  void emit(const ir::Region& region, Context context);
  void emit_uniform_branch(const ir::Instruction& branch, Context context);
  void emit_divergent_branch(const ir::Instruction& branch, Context context);
  /// Gives the lanes that reach the arm's end.
  Mask emit_arm(const ir::Region& arm, const Mask& entering, Context context);
  void emit_jump(const ir::Instruction& jump, Context context);
  static void park(const ir::Instruction& jump, const Mask& lanes, Loop& loop);
  void emit_loop(const ir::Instruction& instruction);
  /// Goes on only with the lanes where a test of the counter against the end holds.
  void keep_counting(const ir::Instruction& instruction, const Loop& loop,
                     llvm::function_ref<llvm::Value*(llvm::Value* counter, llvm::Value* end)> test);
  void start_counter(const ir::Instruction& instruction, const Loop& loop, llvm::BasicBlock* top,
                     llvm::SmallVectorImpl<llvm::AllocaInst*>& counter);
  void advance_counter(const ir::Instruction& instruction, const Loop& loop, llvm::ArrayRef<llvm::AllocaInst*> counter);

  Code& code_;
  StepValues& values_;
  std::function<void(const ir::Instruction&)> emit_plain_;
};

}  // namespace polykern::cpu
