// How a step's lanes change an input: loads and stores as vectors, and the other atomics one lane after another.
#pragma once

#include "backends/cpu/codegen/values.hpp"

namespace polykern::cpu {

/// Does an `Op::atomic_at` in the lanes that are running. It defines the result, if there is one.
void emit_atomic(Code& code, const ir::Kernel& kernel, StepValues& values, const ir::Instruction& atomic);

}  // namespace polykern::cpu
