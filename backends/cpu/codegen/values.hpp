// A step's values, and which of its lanes are running. A linear value is held as its first lane alone.
#pragma once

#include <vector>

#include "backends/cpu/codegen/code.hpp"
#include "backends/cpu/schedule/lanes/lanes.hpp"

namespace polykern::cpu {

/// A set of lanes.
class Mask {
 public:
  /// From vectors of booleans.
  Mask(Code& code, const Vectors& conditions);

  Mask operator&(const Mask& other) const { return combined(llvm::Instruction::And, other); }
  Mask operator|(const Mask& other) const { return combined(llvm::Instruction::Or, other); }
  Mask operator~() const;
  /// One vector of it, as booleans.
  [[nodiscard]] llvm::Value* condition(unsigned vector) const { return code_->CreateIsNeg(vectors_[vector]); }
  [[nodiscard]] llvm::Value* any() const;

 private:
  friend class MaskVariable;
  [[nodiscard]] Mask combined(llvm::Instruction::BinaryOps operation, const Mask& other) const;

  Code* code_;
  Vectors vectors_;
};

class MaskVariable {
 public:
  explicit MaskVariable(const Mask& initial);

  [[nodiscard]] Mask get() const;
  void set(const Mask& mask);

 private:
  Code* code_;
  llvm::SmallVector<llvm::AllocaInst*, 4> vectors_;
};

class StepValues {
 public:
  /// `count` is how many lanes of a single vector hold cells, or null for all.
  StepValues(Code& code, const ir::Kernel& kernel, const Lanes& lanes, unsigned vectors, llvm::Value* count);

  [[nodiscard]] const Lanes& lanes() const { return lanes_; }
  [[nodiscard]] unsigned vectors() const { return vectors_; }
  /// Calls `make` for each vector.
  [[nodiscard]] Vectors each(llvm::function_ref<llvm::Value*(unsigned)> make) const;

  /// Gives a value its first lane if it is linear, and otherwise its vectors.
  void define(ir::Value value, Vectors held);
  /// The value as `define` takes it.
  [[nodiscard]] const Vectors& held(ir::Value value) const { return held_[value.id]; }
  /// One lane of a value, counted over the whole step.
  [[nodiscard]] llvm::Value* lane(ir::Value value, unsigned index = 0) const;
  [[nodiscard]] llvm::Value* vector(ir::Value value, unsigned index) const;
  /// One vector of a boolean, as `Code::as_mask` gives it.
  [[nodiscard]] llvm::Value* mask(ir::Value condition, unsigned index) const;
  [[nodiscard]] Mask where(ir::Value condition) const;
  [[nodiscard]] Mask everywhere(bool on) const;

  /// The lanes that are running. There is always at least one.
  MaskVariable& running() { return running_; }
  /// Whether all lanes are known to be running, which spares the mask.
  [[nodiscard]] bool all_running() const { return whole_ && first_running(); }
  [[nodiscard]] bool first_running() const { return divergences_ == 0; }
  /// One vector of `running`, as booleans.
  [[nodiscard]] llvm::Value* running_in(unsigned vector) const;
  void diverge() { ++divergences_; }
  void converge() { --divergences_; }

 private:
  Code& code_;
  const Lanes& lanes_;
  unsigned vectors_;
  std::vector<Vectors> held_;
  MaskVariable running_;
  bool whole_;  ///< Whether every lane holds a cell.
  int divergences_ = 0;
};

}  // namespace polykern::cpu
