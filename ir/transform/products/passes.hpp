// The passes that matrix_product.cpp runs.
// Each is explained at the top of its own file.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "ir/analysis/loop_nests.hpp"

namespace polykern::ir {

/// The levels are those of a `perfect_nest`, in the order in which they are to run. The loop is the body's first.
Kernel collapse_loops(const Kernel& kernel, const std::vector<NestLevel>& nest);

/// The new grid has these sizes, which are the extents of runs of digits of the kernel's grid. If it is
/// `interleaved`, the digits of z come before those of y.
Kernel regrid(const Kernel& kernel, const std::array<std::int64_t, 3>& sizes, bool interleaved);

/// For a kernel whose first loop has no branches on indices left.
Kernel mask_operands(const Kernel& kernel);

}  // namespace polykern::ir
