// A launch in the interpreter's terms, and what runs a new kernel once LLVM is gone.
#pragma once

#include <memory>
#include <vector>

#include "backends/common/backend.hpp"
#include "ir/interpret.hpp"

namespace polykern::cpu {

ir::HostArguments arguments_of(const ir::Kernel& kernel, const backend::Launch& launch);
std::vector<void*> outputs_of(const ir::Kernel& kernel, const backend::Launch& launch);

/// A program that hands the kernel to the interpreter, on the calling thread.
std::unique_ptr<backend::Program> interpreted(ir::Kernel kernel);

}  // namespace polykern::cpu
