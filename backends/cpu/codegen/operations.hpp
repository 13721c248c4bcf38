// The computing operations of the IR as LLVM instructions, on scalars and vectors alike.
#pragma once

#include "backends/cpu/codegen/code.hpp"

namespace polykern::cpu {

/// No operand makes any of them trap or give poison, so lanes that are off may hold anything.
struct Operation {
  ir::Op op = ir::Op::add;
  ir::Type type = ir::Type::none;    ///< Of the last operand.
  ir::Type result = ir::Type::none;  ///< Only casts need it.
};

/// The operands are all scalars or all vectors.
llvm::Value* compute(Code& code, const Operation& operation, llvm::ArrayRef<llvm::Value*> operands);

/// The float operations that need a library or more than a few instructions: `rem`, and the transcendental ones.
llvm::Value* compute_function(Code& code, ir::Op op, ir::Type type, llvm::ArrayRef<llvm::Value*> operands);

}  // namespace polykern::cpu
