// Writes a plan as LLVM IR: the loops over rows and along them, around the code of its steps.
#pragma once

#include <llvm-c/Types.h>

#include "backends/cpu/schedule/plan.hpp"
#include "backends/cpu/schedule/target.hpp"

namespace polykern::cpu {

/// Adds the symbols that entry.hpp names to the module, with a routine for each sweep in turn.
void generate(const std::vector<Plan>& plans, const Target& target, LLVMModuleRef module);

}  // namespace polykern::cpu
