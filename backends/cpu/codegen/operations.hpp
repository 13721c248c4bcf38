// The computing operations of the IR as LLVM instructions, on scalars and vectors alike.
#pragma once

#include "backends/cpu/codegen/code.hpp"

namespace polykern::cpu {

/// The operands are all scalars or all vectors, and `type` is that of the last. Only a cast needs `result`. No operand
/// makes it trap or give poison, so lanes that are off may hold anything.
llvm::Value* compute(Code& code, ir::Op op, ir::Type type, llvm::ArrayRef<llvm::Value*> operands,
                     ir::Type result = ir::Type::none);

/// The float operations that need a library or more than a few instructions: `rem`, and the transcendental ones.
llvm::Value* compute_function(Code& code, ir::Op op, ir::Type type, llvm::ArrayRef<llvm::Value*> operands);

}  // namespace polykern::cpu
