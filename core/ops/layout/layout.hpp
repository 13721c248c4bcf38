// For the operations that work on rows.
#pragma once

#include <polykern/tensor.hpp>

#include <functional>

#include "core/ops/common/shapes.hpp"

namespace polykern::core::ops {

/// Gives `work` a matrix whose rows run along the axis, and lays its result, of the same shape, out as `shape`.
Tensor on_rows(const Tensor& tensor, const Along& along, const Shape& shape,
               const std::function<Tensor(const Tensor&)>& work);

}  // namespace polykern::core::ops
