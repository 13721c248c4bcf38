// The code of one step: the kernel's body for a group of neighbouring cells, one in each lane.
#pragma once

#include "backends/cpu/code.hpp"
#include "backends/cpu/plan.hpp"
#include "ir/passes/lanes.hpp"

namespace polykern::cpu {

/// Where a step is.
struct Cells {
  llvm::Value* x = nullptr;  ///< Of the first lane.
  llvm::Value* y = nullptr;
  llvm::Value* z = nullptr;
  llvm::Value* row_start = nullptr;      ///< The cells in all rows before this one, as an i64.
  llvm::AllocaInst* failures = nullptr;  ///< The result of `Entry`.
};

struct Step {
  Cells cells{};
  unsigned vectors = 1;
  llvm::Value* count = nullptr;           ///< How many lanes of a single vector hold cells; null for all.
  llvm::BasicBlock* at_border = nullptr;  ///< Where to go if an assumption of `lanes` fails.
};

void emit_step(Code& code, const Plan& plan, const ir::Lanes& lanes, const Step& step);

}  // namespace polykern::cpu
