#include "core/ops/common/shapes.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "ir/kernel.hpp"

namespace polykern::core::ops {

std::int64_t product(const Shape& shape, std::size_t begin, std::size_t end) {
  double size = 1;
  for (std::size_t axis = begin; axis < end; ++axis) size *= static_cast<double>(shape[axis]);
  return static_cast<std::int64_t>(std::min(size, ir::kMaxWhole));
}

std::vector<std::size_t> distinct_axes(std::string_view operation, const Shape& shape, std::size_t rank,
                                       const IntegerList& axes) {
  const auto count = static_cast<std::int64_t>(rank);
  std::vector<std::size_t> places;
  for (const std::int64_t axis : axes) {
    if (axis < -count || axis >= count) refuse(operation, "the shape {} has no axis {}", to_string(shape), axis);
    const auto place = static_cast<std::size_t>(axis < 0 ? axis + count : axis);
    if (std::ranges::count(places, place) > 0) refuse(operation, "the axes [{}] have one twice", fmt::join(axes, ", "));
    places.push_back(place);
  }
  return places;
}

std::size_t axis_of(std::string_view operation, const Shape& shape, int axis) {
  return distinct_axes(operation, shape, shape.rank(), axis).front();
}

Along::Along(std::string_view operation, const Shape& shape, std::optional<int> axis) {
  if (!axis) {
    length = product(shape, 0, shape.rank());
    return;
  }
  const std::size_t index = axis_of(operation, shape, *axis);
  outer = product(shape, 0, index);
  length = shape[index];
  inner = product(shape, index + 1, shape.rank());
  std::vector<std::int64_t> sizes(shape.begin(), shape.end());
  sizes.erase(sizes.begin() + static_cast<std::ptrdiff_t>(index));
  rest = Shape(sizes);
}

bool broadcasts_to(const Shape& shape, const Shape& wanted) {
  const auto stretches = [](std::int64_t size, std::int64_t other) { return size == other || size == 1; };
  return shape.rank() <= wanted.rank() &&
         std::equal(shape.begin(), shape.end(), wanted.end() - shape.rank(), stretches);
}

void require_matrix(std::string_view operation, const Tensor& tensor) {
  if (tensor.shape().rank() != 2) refuse(operation, "it takes a matrix, not the shape {}", to_string(tensor.shape()));
}

void require_size(std::string_view operation, std::string_view name, std::int64_t size, std::int64_t least) {
  if (size >= least && size <= ir::kMaxAxis) return;
  refuse(operation, "{} is {}; it must be from {} to {}", name, size, least, ir::kMaxAxis);
}

ir::Element summed(ir::Element element) {
  if (is_float(value_type(element))) return element;
  return is_unsigned(element) ? ir::Element::u64 : ir::Element::i64;
}

WholeRange whole_range(DType dtype) {
  if (dtype == DType::boolean) return {0, 1};
  return with_cpp_type(element_of(dtype), []<typename T>(T) {
    return WholeRange{std::numeric_limits<T>::lowest(), std::numeric_limits<T>::max()};
  });
}

}  // namespace polykern::core::ops
