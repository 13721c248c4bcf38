// Running sums: the sums of tiles, their own running sums, and then each tile from where it starts.
#pragma once

#include "core/ops/reduce/fold.hpp"

namespace polykern::core::ops {

/// Along each row of a matrix. `how` is `Fold::sum` or `Fold::wide_sum`.
Tensor scan_rows(const RoutineRunner& run, const Tensor& rows, bool exclusive, Fold how = Fold::sum);

}  // namespace polykern::core::ops
