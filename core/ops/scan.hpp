// Running sums: the sums of tiles, their own running sums, and then each tile from where it starts.
#pragma once

#include "core/ops/runner.hpp"

namespace polykern::core::ops {

/// Along each row of a matrix. Integers wrap.
Tensor scan_rows(const Runner& run, const Tensor& rows, bool exclusive);

}  // namespace polykern::core::ops
