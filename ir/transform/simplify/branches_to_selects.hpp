// `branches_to_selects`, for a scheduler that gains by flattening more branches than every kernel should lose.
#pragma once

#include <functional>

#include "ir/kernel.hpp"

namespace polykern::ir {

using BranchTest = std::function<bool(const Instruction& branch)>;

/// A chosen branch holds only pure operations, accesses to variables, and other such branches.
Kernel branches_to_selects_if(const Kernel& kernel, const BranchTest& chosen);

}  // namespace polykern::ir
