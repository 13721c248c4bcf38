// The passes that fuse.cpp runs.
// Each is explained at the top of its own file.
#pragma once

#include "ir/fusion/kernel_table.hpp"
#include "ir/fusion/limits.hpp"

namespace polykern::ir {

Program share_stages(Program program);
Program drop_unit_axes(Program program, KernelTable& kernels);
Program read_through_reshapes(Program program, KernelTable& kernels);
Program hoist_reshapes(Program program, KernelTable& kernels);
Program tabulate_columns(Program program, const FusionTarget& target, KernelTable& kernels);
Program inline_stages(Program program, const FusionTarget& target, KernelTable& kernels);
Program group_stages(Program program, const FusionTarget& target);

/// Nothing, if no stage is copied.
std::optional<Program> copy_cheap_stages(Program program, KernelTable& kernels);
/// `fused` is the program after `group_stages`, which shows what is stored. Nothing, if no stage is cut.
std::optional<Program> cut_into_slabs(Program program, const Program& fused, KernelTable& kernels);

}  // namespace polykern::ir
