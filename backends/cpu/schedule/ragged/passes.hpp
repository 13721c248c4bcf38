// Ragged loops run along a stretch of memory whose ends each cell has read, as over a row of a sparse matrix. With a
// cell in each lane, all their reads would be gathers, and every lane would wait for the longest stretch. These passes
// are for running such a kernel one cell at a time. Each is explained at the top of its own file.
#pragma once

#include <cstdint>
#include <optional>

#include "backends/cpu/schedule/lanes/lanes.hpp"
#include "ir/analysis/access_patterns.hpp"
#include "ir/kernel.hpp"

namespace polykern::cpu {

bool has_ragged_loops(const ir::Kernel& kernel);

/// An index that may overflow is guarded: it is -1 unless it equals its 64-bit form. This gives the i32 within, if that
/// is the index wherever its affine form is within the range of an i32. Otherwise it gives the index.
ir::Value unguarded(ir::Value index, const ir::AccessPatterns& patterns);

/// Nothing, if no loop counts a float.
std::optional<ir::Kernel> count_float_loops(const ir::Kernel& kernel);

ir::Kernel hoist_checks(const ir::Kernel& kernel);

struct VectorizedKernel {
  ir::Kernel kernel{};
  LaneLoops loops{};
};

/// For a flattened kernel. Another pass after this one would change the labels. `gather_cycles` is for one element.
VectorizedKernel vectorize_loops(const ir::Kernel& kernel, std::int32_t lanes, double gather_cycles);

}  // namespace polykern::cpu
