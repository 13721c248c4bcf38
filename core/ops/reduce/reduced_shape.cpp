#include "core/ops/reduce/reduced_shape.hpp"

#include <algorithm>
#include <array>

#include "ir/kernel.hpp"

namespace polykern::core::ops {
namespace {

/// It stops growing beyond what any tensor holds, as the other axes of an empty one may.
std::int64_t times(std::int64_t one, std::int64_t other) {
  return static_cast<std::int64_t>(std::min(static_cast<double>(one) * static_cast<double>(other), ir::kMaxWhole));
}

AxisSet axis_set(std::string_view operation, const Shape& shape, const ReducedAxes& axes) {
  AxisSet set;
  if (!axes.list) return set.set();
  for (const std::size_t axis : distinct_axes(operation, shape, shape.rank(), *axes.list)) set.set(axis);
  return set;
}

}  // namespace

ReducedShape::ReducedShape(std::string_view operation, const Shape& shape, const ReducedAxes& axes, bool keep)
    : reduced(axis_set(operation, shape, axes)) {
  std::array<std::int64_t, Shape::kMaxRank> left{};
  std::size_t rank = 0;
  for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
    if (keep || !reduced[axis]) left.at(rank++) = reduced[axis] ? 1 : shape[axis];
  }
  result = Shape(std::span(left).first(rank));

  // An axis of length 1 parts no run. More elements than one axis holds take several steps.
  std::int64_t inner = 1;
  for (std::size_t end = shape.rank(); end > 0;) {
    if (!reduced[end - 1] || shape[end - 1] == 1) {
      inner = times(inner, shape[--end]);
      continue;
    }
    std::size_t begin = end - 1;
    while (begin > 0 && (reduced[begin - 1] || shape[begin - 1] == 1) && product(shape, begin - 1, end) <= ir::kMaxAxis)
      --begin;
    steps.emplace_back(product(shape, 0, begin), product(shape, begin, end), inner);
    length = times(length, steps.back().length);
    end = begin;
  }
  if (steps.empty()) steps.emplace_back(1, 1, inner);
}

}  // namespace polykern::core::ops
