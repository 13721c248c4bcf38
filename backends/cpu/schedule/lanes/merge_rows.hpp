// Lays a kernel's rows end to end, for when they are too short to fill a vector or a group. The grid {x, y, z} becomes
// {x * y, z, 1}, and each cell keeps its place in the outputs.
//
//   %0 = cell x          %0 = rem (cell x), 3
//   %1 = cell y    =>    %1 = div (cell x), 3
//   %2 = cell z          %2 = cell y
#pragma once

#include "ir/kernel.hpp"

namespace polykern::cpu {

/// Whether the rows have a fixed length, and all of them together fit one axis.
bool can_merge_rows(const ir::Kernel& kernel);

ir::Kernel merge_rows(const ir::Kernel& kernel);

}  // namespace polykern::cpu
