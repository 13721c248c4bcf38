// Tensors one after another. A launch joins a few, and many are joined as a tree.
#include <polykern/operations/elementwise.hpp>
#include <polykern/operations/joining.hpp>
#include <polykern/operations/views.hpp>

#include <algorithm>
#include <span>
#include <vector>

#include "core/ops/common/promotion.hpp"
#include "core/ops/common/runner.hpp"
#include "core/ops/common/shapes.hpp"
#include "core/process/api_scope.hpp"
#include "ir/fusion/limits.hpp"

namespace polykern {
namespace core::ops {
namespace {

struct Concatenate {
  std::int32_t axis;

  void operator()(KernelWriter& writer) const {
    const SlotVariable element(writer.constant(value_type(writer.element(0)), 0));
    choose(writer, 0, writer.indices(writer.rank(0)), element);
    writer.emit(writer.element(0), element.get());
  }

  /// The indices count from the start of this part.
  void choose(KernelWriter& writer, std::size_t part, const Terms& indices, const SlotVariable& element) const {
    const auto own = [&] { element.set(writer.read(part, indices, true)); };
    if (part + 1 == writer.arguments()) return own();
    const auto along = static_cast<std::size_t>(axis);
    const Term length = writer.length(part, along);
    writer.if_(indices[along] < length, own, [&] {
      Terms later = indices;
      later[along] = indices[along] - length;
      choose(writer, part + 1, later, element);
    });
  }
};

/// They have one type, and shapes that fit.
Tensor concatenated(std::span<const Tensor> parts, std::size_t axis, const RoutineRunner& run) {
  const std::size_t most_parts = ir::FusionTarget().tensors - 1;
  std::size_t branch = 1;
  while (branch * most_parts < parts.size()) branch *= most_parts;
  std::vector<std::int64_t> sizes(parts.front().shape().begin(), parts.front().shape().end());
  sizes[axis] = 0;
  std::vector<Argument> arguments;
  for (std::size_t first = 0; first < parts.size(); first += branch) {
    const std::span some = parts.subspan(first, std::min(branch, parts.size() - first));
    const Tensor joined = some.size() == 1 ? some.front() : concatenated(some, axis, run);
    sizes[axis] += joined.shape()[axis];
    arguments.emplace_back(joined);
  }
  return run.moving(Concatenate{static_cast<std::int32_t>(axis)}, {Shape(sizes), std::move(arguments)});
}

Tensor in_common_type(std::string_view operation, const std::vector<Tensor>& tensors, std::size_t axis) {
  const std::vector<Argument> operands(tensors.begin(), tensors.end());
  const DType dtype = promoted(operation, operands);
  std::vector<Tensor> parts;
  for (const Tensor& tensor : tensors) {
    if (tensor.shape()[axis] > 0 || (parts.empty() && &tensor == &tensors.back()))
      parts.push_back(tensor.dtype() == dtype ? tensor : astype(tensor, dtype));
  }
  return concatenated(parts, axis, RoutineRunner(operands));
}

const Shape& first_shape(std::string_view operation, const std::vector<Tensor>& tensors) {
  if (tensors.empty()) refuse(operation, "it takes one tensor or more");
  return tensors.front().shape();
}

}  // namespace
}  // namespace core::ops

Tensor concat(const std::vector<Tensor>& tensors, std::optional<int> axis) {
  const core::ApiScope scope;
  using namespace core::ops;
  const Shape& first = first_shape("concat", tensors);
  if (!axis) {
    std::vector<Tensor> rows;
    rows.reserve(tensors.size());
    for (const Tensor& tensor : tensors) rows.push_back(reshape(tensor, {tensor.shape().count()}));
    return in_common_type("concat", rows, 0);
  }
  const std::size_t index = axis_of("concat", first, *axis);
  for (const Tensor& tensor : tensors) {
    const Shape& shape = tensor.shape();
    if (shape.rank() != first.rank() || Along("concat", shape, axis).rest != Along("concat", first, axis).rest)
      refuse("concat", "the shapes {} and {} may differ only on axis {}", to_string(first), to_string(shape), *axis);
  }
  return in_common_type("concat", tensors, index);
}

Tensor stack(const std::vector<Tensor>& tensors, int axis) {
  const core::ApiScope scope;
  using namespace core::ops;
  const Shape& shape = first_shape("stack", tensors);
  const auto rank = static_cast<int>(shape.rank()) + 1;
  if (axis < -rank || axis >= rank || shape.rank() == Shape::kMaxRank)
    refuse("stack", "the shape {} cannot have a new axis {}", to_string(shape), axis);
  const int index = axis < 0 ? axis + rank : axis;
  std::vector<std::int64_t> sizes(shape.begin(), shape.end());
  sizes.insert(sizes.begin() + index, 1);
  std::vector<Tensor> layers;
  layers.reserve(tensors.size());
  for (const Tensor& tensor : tensors) {
    if (tensor.shape() != shape)
      refuse("stack", "the shapes {} and {} must be the same", to_string(shape), to_string(tensor.shape()));
    layers.push_back(reshape(tensor, Shape(sizes)));
  }
  return in_common_type("stack", layers, static_cast<std::size_t>(index));
}

}  // namespace polykern
