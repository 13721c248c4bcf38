// The code of one step: the kernel's body for a group of neighbouring cells, one in each lane.
#pragma once

#include "backends/cpu/codegen/atomic_queues.hpp"
#include "backends/cpu/codegen/code.hpp"
#include "backends/cpu/schedule/lanes/lanes.hpp"
#include "backends/cpu/schedule/lanes/permutations.hpp"
#include "backends/cpu/schedule/loop_nest.hpp"

namespace polykern::cpu {

/// Where a step is.
struct StepPosition {
  llvm::Value* x = nullptr;  ///< Of the first lane.
  llvm::Value* y = nullptr;
  llvm::Value* z = nullptr;
  llvm::AllocaInst* failures = nullptr;  ///< The result of `Entry`.
  llvm::AllocaInst* cursor = nullptr;    ///< That of `ReadAheadLayout`, if the nest reads ahead.
  AtomicQueues* queues = nullptr;
  llvm::AllocaInst* is_small = nullptr;  ///< Whether every step so far has had integers that fit 32 bits.
};

struct VectorStep {
  StepPosition cells{};
  unsigned vectors = 1;
  llvm::Value* count = nullptr;             ///< How many lanes of a single vector hold cells; null for all.
  llvm::BasicBlock* at_border = nullptr;    ///< Where to go if an assumption of `lanes` fails.
  llvm::Value* streams = nullptr;           ///< Whether stores bypass the cache. If so, they are aligned.
  Permutations permutations{};              ///< With any, the step starts at a multiple of a vector's lanes.
  llvm::BasicBlock* at_overflow = nullptr;  ///< If it is set, a failure with `too_large` goes there instead.
};

/// The cells before this one in an output, as an i64.
llvm::Value* cell_index(Code& code, const LoopNest& nest, const StepPosition& cells);

/// The address of one of the words of `ReadAheadLayout`.
llvm::Value* read_ahead_word(Code& code, std::size_t place);

/// What a kernel emits that only computes, from where a step is, sizes and scalars.
Vectors emit_scalars(Code& code, const ir::Kernel& kernel, const StepPosition& cells);

/// It runs the kernel of `lanes`, which is one of the nest's.
void emit_step(Code& code, const LoopNest& nest, const Lanes& lanes, const VectorStep& step);

}  // namespace polykern::cpu
