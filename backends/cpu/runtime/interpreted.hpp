// A launch in the interpreter's terms, and what runs a new kernel once LLVM is gone.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "backends/common/backend.hpp"
#include "ir/interpret.hpp"

namespace polykern::cpu {

/// Fills these in, and reuses the memory that they have.
void read_launch(const ir::Kernel& kernel, const backend::Launch& launch, ir::HostArguments& arguments,
                 std::vector<void*>& outputs);

/// It hands the kernel to the interpreter, on the calling thread.
class InterpretedProgram final : public backend::Program {
 public:
  explicit InterpretedProgram(ir::Kernel kernel) : kernel_(std::move(kernel)) {}

  polykern_ticket launch(const backend::Launch& launch) override;
  std::string summary() override { return "interpreted, since the process is exiting"; }

 private:
  ir::Kernel kernel_;
};

}  // namespace polykern::cpu
