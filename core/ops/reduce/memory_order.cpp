#include "core/ops/reduce/memory_order.hpp"

#include <polykern/operations/views.hpp>

#include <algorithm>
#include <utility>

#include "core/ops/layout/views.hpp"

namespace polykern::core::ops {

Tensor in_memory_order(std::string_view operation, const Tensor& tensor, const ReduceOptions& options,
                       const Reducer& reducer, bool counts_places) {
  ReducedShape shape(operation, tensor.shape(), options.axes, options.keep);
  const std::optional<MemoryOrder> order = in_memory_order(tensor);
  if (!order) return reducer(tensor, std::move(shape));

  std::vector<std::size_t> axes;
  for (std::size_t axis = 0; axis < order->places.size(); ++axis) {
    if (shape.reduced[axis]) axes.push_back(order->places[axis]);
  }
  if (counts_places && !std::ranges::is_sorted(axes)) return reducer(tensor, std::move(shape));
  const Tensor kept = reducer(order->tensor, {operation, order->tensor.shape(), axes, true});
  return reshape(permute_dims(kept, order->places), shape.result);
}

}  // namespace polykern::core::ops
