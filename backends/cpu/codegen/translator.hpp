// LLVM's code generator, which turns a module into an object file or into assembly text.
#pragma once

#include <llvm-c/TargetMachine.h>

#include <cstdint>
#include <memory>
#include <string>

#include "backends/cpu/schedule/instruction_set.hpp"

namespace polykern::cpu {

enum class Effort : std::uint8_t {
  usual,
  little,  ///< It selects instructions as usual, but allocates registers in one pass, and moves nothing.
  least,   ///< It also selects them in one pass where it can.
};

using TargetMachine = std::unique_ptr<LLVMOpaqueTargetMachine, void (*)(LLVMTargetMachineRef)>;

TargetMachine machine_for(const InstructionSet& isa, Effort effort);

/// Setting one up takes as long as translating a small kernel, so it serves any number of modules, one at a time.
/// LLVM's C interface would set up the passes again for each.
class Translator {
 public:
  Translator(const InstructionSet& isa, Effort effort, LLVMCodeGenFileType kind);

  [[nodiscard]] LLVMTargetMachineRef machine() const { return machine_.get(); }
  std::string translate(LLVMModuleRef module);

 private:
  struct Passes;

  TargetMachine machine_;
  std::unique_ptr<Passes, void (*)(Passes*)> passes_;
};

}  // namespace polykern::cpu
