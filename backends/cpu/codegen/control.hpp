// A step's branches and loops: jumps where all lanes go together, and masks where they part.
#pragma once

#include "backends/cpu/codegen/values.hpp"

namespace polykern::cpu {

/// `emit_plain` is given each instruction that is not control flow, and each `for_` before it starts. But for stores to
/// variables, code never runs with no lane on. So whatever holds where an instruction runs holds for its uniform
/// operands.
void emit_control_flow(Code& code, StepValues& values, const ir::Region& body,
                       llvm::function_ref<void(const ir::Instruction&)> emit_plain);

}  // namespace polykern::cpu
