#include "core/ops/reduce/memory_order.hpp"

#include <polykern/operations/views.hpp>

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "core/access.hpp"
#include "core/graph/recorder.hpp"
#include "core/memory/storage.hpp"

namespace polykern::core::ops {
namespace {

/// The axes by falling strides, where one without a stride keeps its place. Empty if the tensor has that order. In a
/// pipeline it is left to the schedulers, since only a replay knows an argument's strides.
std::vector<std::size_t> other_order_of(const Tensor& tensor) {
  if (Recorder::current() != nullptr || tensor.shape().count() == 0) return {};
  const std::shared_ptr<const View> view = detail::Access::storage(tensor).view(tensor.shape());
  if (!view) return {};
  const PerAxis strides = view->layout.strides();
  std::vector<std::size_t> order(tensor.shape().rank());
  std::iota(order.begin(), order.end(), 0U);
  std::vector<std::size_t> strided = order;
  std::erase_if(strided, [&](std::size_t axis) { return strides.at(axis) == 0; });
  std::ranges::sort(strided, std::greater{}, [&](std::size_t axis) { return std::abs(strides.at(axis)); });
  if (std::ranges::is_sorted(strided)) return {};
  for (auto next = strided.begin(); std::size_t& axis : order) axis = strides.at(axis) == 0 ? axis : *next++;
  return order;
}

}  // namespace

Tensor in_memory_order(std::string_view operation, const Tensor& tensor, const ReduceOptions& options,
                       const Reducer& reducer, bool counts_places) {
  ReducedShape shape(operation, tensor.shape(), options.axes, options.keep);
  const std::vector<std::size_t> order = other_order_of(tensor);
  if (order.empty()) return reducer(tensor, std::move(shape));

  const Shape kept = ReducedShape(operation, tensor.shape(), options.axes, true).result;
  std::vector<std::size_t> axes;
  std::vector<std::size_t> back(order.size());
  for (std::size_t axis = 0; axis < order.size(); ++axis) {
    if (kept[order[axis]] != tensor.shape()[order[axis]]) axes.push_back(axis);
    back[order[axis]] = axis;
  }
  if (counts_places && !std::ranges::is_sorted(axes, {}, [&](std::size_t axis) { return order[axis]; }))
    return reducer(tensor, std::move(shape));
  const Tensor turned = permute_dims(tensor, order);
  return reshape(permute_dims(reducer(turned, {operation, turned.shape(), axes, true}), back), shape.result);
}

}  // namespace polykern::core::ops
