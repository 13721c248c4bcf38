// From a program as it was written to the launches that one device runs for it. fuse.cpp lists the passes in order.
#pragma once

#include "ir/fusion/kernel_table.hpp"
#include "ir/fusion/limits.hpp"

namespace polykern::ir {

/// The result gives the same outputs, provided that no input which is written to is another input as well. Every tensor
/// and scalar keeps its id. The program's kernels are the table's.
Program fuse(Program program, const FusionTarget& target, KernelTable& kernels);

}  // namespace polykern::ir
