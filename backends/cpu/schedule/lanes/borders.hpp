// Finds the comparisons, clamps and wrap-arounds that deserve loop partitioning: separate code for a row's interior.
//
//   min (add %x, 3), 639     meets its border in one place along a row, and decides an address
//   lt %k, %x                with %k running over the row, meets one in every group of cells
#pragma once

#include <vector>

#include "ir/analysis/ranges.hpp"
#include "ir/kernel.hpp"

namespace polykern::cpu {

/// By value. It is an estimate, on which speed depends but no result does.
std::vector<bool> rare_borders(const ir::Kernel& kernel, const ir::Ranges& ranges);

}  // namespace polykern::cpu
