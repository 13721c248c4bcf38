// Writes into a part of a tensor.
#include <polykern/operations/elementwise.hpp>

#include <algorithm>
#include <array>

#include "core/access.hpp"
#include "core/graph/recorder.hpp"
#include "core/memory/storage.hpp"
#include "core/ops/common/literals.hpp"
#include "core/ops/common/runner.hpp"
#include "core/ops/common/shapes.hpp"
#include "core/ops/layout/views.hpp"
#include "core/process/api_scope.hpp"

namespace polykern {
namespace core::ops {
namespace {

using detail::Access;
using PartSteps = std::array<std::int32_t, Shape::kMaxRank>;

/// Both routines take the tensor, the value, and then the part's starts.
constexpr std::size_t kFirstStart = 2;

Term value_at(KernelWriter& writer, const Terms& place) {
  return writer.broadcast(1, place).to(value_type(writer.element(0)));
}

/// A cell for each element of the part.
struct StoreInPart {
  PartSteps steps;

  void operator()(KernelWriter& writer) const {
    const Terms cell = writer.indices(writer.rank(0));
    Terms place;
    for (std::size_t axis = 0; axis < cell.size(); ++axis)
      place.push_back(writer.number(kFirstStart + axis) + (cell[axis] * steps.at(axis)));
    writer.store(0, place, value_at(writer, cell));
  }
};

/// For a backend that cannot change a tensor: a cell for each element of a new one. It takes the part's lengths too.
struct MergeWithPart {
  PartSteps steps;

  void operator()(KernelWriter& writer) const {
    const Terms cell = writer.indices(writer.rank(0));
    Terms place;
    Term inside = writer.constant(Type::boolean, 1);
    for (std::size_t axis = 0; axis < cell.size(); ++axis) {
      const Term distance = cell[axis] - writer.number(kFirstStart + axis);
      const Term last = writer.number(kFirstStart + cell.size() + axis) - 1;
      place.push_back(lesser(greater(distance / steps.at(axis), 0), last));
      inside = inside & equal(place.back() * steps.at(axis), distance);
    }
    writer.emit(writer.element(0), select(inside, value_at(writer, place), writer.read(0, cell, true)));
  }
};

/// Without the axes of length 1 that it has beyond the part's, which NumPy allows.
Shape fitted(const Shape& value, const Shape& part) {
  std::span<const std::int64_t> sizes(value.begin(), value.end());
  while (sizes.size() > part.rank() && sizes.front() == 1) sizes = sizes.subspan(1);
  if (!broadcasts_to(Shape(sizes), part))
    refuse("assign", "a value of shape {} cannot be broadcast to the part's shape {}", to_string(value),
           to_string(part));
  return Shape(sizes);
}

TypedNumber number_in(const Argument& value) {
  const auto typed = []<typename T>(const T& held) -> std::optional<TypedNumber> {
    if constexpr (std::is_arithmetic_v<T>) return held;
    return std::nullopt;
  };
  const auto* unusable = Access::unusable(value);
  if (const auto number =
          unusable != nullptr ? std::visit(typed, unusable->whole) : std::visit(typed, Access::value(value)))
    return *number;
  refuse("assign", "{}", unusable != nullptr ? unusable->problem : "the value is no number");
}

/// In the tensor's type, and with at most the part's axes.
Argument value_for(const Tensor& tensor, const Argument& value, const Shape& shape) {
  const Tensor* given = Access::tensor_in(value, true);
  if (given == nullptr) return literal("assign", Access::device(tensor), number_in(value), tensor.dtype());
  // As in `assign(u, {{.stop = 1}}, u[1])`, where the view would have the whole of `u` copied.
  Access::storage(*given).stop_viewing(Access::storage(tensor));
  Tensor elements = reshape(*given, shape);
  Access::device(elements) = Access::device(tensor);
  return Access::made_in(true, elements.dtype() == tensor.dtype() ? elements : astype(elements, tensor.dtype()));
}

void write_part(const RoutineRunner& runner, const Tensor& tensor, const Layout& part, const Argument& value) {
  const std::size_t rank = part.shape.rank();
  PartSteps steps{};
  std::ranges::transform(part.axes, steps.begin(), [](const Layout::Axis& axis) {
    return axis.step != 0 ? static_cast<std::int32_t>(axis.step) : 1;
  });
  RoutineCall store{
      .cells = part.shape, .arguments = {tensor, value}, .gives_booleans = tensor.dtype() == DType::boolean};
  store.arguments.insert(store.arguments.end(), part.starts.begin(),
                         part.starts.begin() + static_cast<std::ptrdiff_t>(rank));
  const auto write = [&](const RoutineRunner& run) {
    try {
      return run(StoreInPart{steps}, store);
    } catch (const DeclinedError& error) {
      if (error.reasons().front().is_fault()) throw;
    }
    RoutineCall merge = store;
    merge.cells = tensor.shape();
    merge.arguments.insert(merge.arguments.end(), part.shape.begin(), part.shape.end());
    Access::storage(tensor).write(Access::storage(run(MergeWithPart{steps}, merge)));
    return tensor;
  };
  const double share = static_cast<double>(part.shape.count()) / static_cast<double>(tensor.shape().count());
  static_cast<void>(runner.by_capability(write, share));
}

}  // namespace
}  // namespace core::ops

void assign(const Tensor& tensor, const std::vector<Slice>& slices, const Argument& value) {
  const core::ApiScope scope;
  using namespace core::ops;
  const core::Layout part = sliced("assign", tensor.shape(), slices);
  const Tensor* given = Access::tensor_in(value);
  const Shape shape = fitted(given != nullptr ? given->shape() : Shape(), part.shape);
  if (core::Recorder* recorder = core::Recorder::current()) {
    return recorder->add_write(std::array<Argument, 2>{tensor, value}, [slices](std::span<const Argument> arguments) {
      assign(*Access::tensor_in(arguments[0]), slices, arguments[1]);
    });
  }
  const RoutineRunner runner({tensor, value});
  Access::storage(tensor).require_writable();
  const Argument elements = value_for(tensor, value, shape);
  // A kernel changes only what has an axis.
  if (part.shape.rank() == 0) return write_part(runner, reshape(tensor, {1}), core::Layout::of({1}), elements);
  if (part.shape.count() > 0) write_part(runner, tensor, part, elements);
}

}  // namespace polykern
