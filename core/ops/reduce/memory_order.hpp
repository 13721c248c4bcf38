// Lets a reduction of a transposed view run along the memory, as that of its base would.
#pragma once

#include <functional>
#include <string_view>

#include "core/ops/reduce/reduced_shape.hpp"

namespace polykern::core::ops {

using Reducer = std::function<Tensor(const Tensor&, ReducedShape)>;

/// What `reducer` gives for the tensor, whose axes it may get in another order. With `counts_places`, those that are
/// reduced keep theirs.
Tensor in_memory_order(std::string_view operation, const Tensor& tensor, const ReduceOptions& options,
                       const Reducer& reducer, bool counts_places = false);

}  // namespace polykern::core::ops
