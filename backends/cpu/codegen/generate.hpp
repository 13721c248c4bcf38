// Writes a plan as LLVM IR: the loops over rows and along them, around the code of its steps.
#pragma once

#include <llvm-c/Types.h>

#include "backends/cpu/schedule/instruction_set.hpp"
#include "backends/cpu/schedule/launch_plan.hpp"

namespace polykern::cpu {

/// Adds the symbols that entry.hpp names to the module, with a routine for each loop nest, in order.
void generate(const std::vector<LaunchPlan>& plans, const InstructionSet& isa, LLVMModuleRef module);

}  // namespace polykern::cpu
