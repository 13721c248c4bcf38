// Tensors of one number, of a diagonal, and of numbers in braces.
#include <polykern/device.hpp>
#include <polykern/operations/like.hpp>

#include <algorithm>
#include <vector>

#include "core/graph/recorder.hpp"
#include "core/memory/host_data.hpp"
#include "core/ops/common/literals.hpp"
#include "core/ops/common/runner.hpp"
#include "core/ops/common/shapes.hpp"
#include "core/process/api_scope.hpp"

namespace polykern {
namespace core::ops {
namespace {

/// The host fills this many elements sooner than a launch would, and compiles nothing for it.
constexpr std::size_t kMostFilledByHost = 4096;

struct Fill {
  Element element;

  void operator()(KernelWriter& writer) const { writer.emit(element, writer.broadcast(0, {})); }
};

/// Its argument is 1.
struct Diagonal {
  std::int32_t offset;
  std::int32_t element;

  void operator()(KernelWriter& writer) const {
    const Term is_on_it = equal(writer.cell(0) - writer.cell(1), offset);
    writer.emit(static_cast<Element>(element), select(is_on_it, writer.broadcast(0, {}), 0));
  }
};

RoutineCall call_with(const Shape& cells, const Argument& number, DType dtype) {
  return {cells, {number}, 1, value_type(element_of(dtype)), dtype == DType::boolean};
}

Tensor filled(const char* operation, const std::shared_ptr<LogicalDevice>& device, const Shape& shape,
              TypedNumber value, DType dtype) {
  const ApiScope scope(operation);
  const auto by_host = [&] { return tensor_of(operation, device, {&value, 1}, shape, dtype); };
  if (Recorder::current() == nullptr && shape.count() <= kMostFilledByHost) return by_host();
  try {
    const Argument number = literal(operation, device, value, dtype);
    return RoutineRunner(device)(Fill{element_of(dtype)}, call_with(shape, number, dtype));
  } catch (const DeclinedError&) {
    return by_host();  // A tensor may have a type that its backends lack.
  }
}

Tensor filled_like(const char* operation, const Tensor& tensor, TypedNumber value, std::optional<DType> dtype) {
  return filled(operation, RoutineRunner({tensor}).device(), tensor.shape(), value, dtype.value_or(tensor.dtype()));
}

/// The numbers of a list in row-major order, and its sizes.
class FlatList {
 public:
  explicit FlatList(const NumberList& list) {
    for (const NumberList* first = &list; !first->number; first = first->items.begin()) {
      sizes.push_back(std::ssize(first->items));
      if (sizes.back() == 0) break;
    }
    add(list, 0);
  }

  /// The numbers' own if they have one. Otherwise it is their widest float, or else an integer that holds them all.
  [[nodiscard]] DType dtype() const {
    const auto count = [&](DType dtype) { return std::ranges::count(numbers, dtype, &TypedNumber::dtype); };
    if (numbers.empty()) return DType::f32;
    if (count(numbers.front().dtype) == std::ssize(numbers)) return numbers.front().dtype;
    if (count(DType::f64) > 0) return DType::f64;
    if (count(DType::f32) > 0) return DType::f32;
    const auto [least, most] = std::ranges::minmax(numbers, {}, &TypedNumber::value);
    return integer_type_for(least.value, most.value);
  }

  std::vector<std::int64_t> sizes;
  std::vector<TypedNumber> numbers;

 private:
  void add(const NumberList& list, std::size_t axis) {
    if (list.number.has_value() != (axis == sizes.size())) throw InvalidError(std::string(kRaggedDepths));
    if (list.number) return numbers.push_back(*list.number);
    if (std::ssize(list.items) != sizes[axis]) throw InvalidError(ragged_rows(sizes[axis], std::ssize(list.items)));
    for (const NumberList& item : list.items) add(item, axis + 1);
  }
};

}  // namespace
}  // namespace core::ops

Tensor Device::listed(const NumberList& list, const Shape* shape, std::optional<DType> dtype) const {
  const core::ApiScope scope("tensor");
  const core::ops::FlatList flat(list);
  const Shape own(flat.sizes);
  if (shape != nullptr) core::require_count(*shape, own.count());
  return core::ops::tensor_of("tensor", state_, flat.numbers, shape != nullptr ? *shape : own,
                              dtype.value_or(flat.dtype()));
}

Tensor Device::zeros(const Shape& shape, DType dtype) const {
  return core::ops::filled("zeros", state_, shape, 0, dtype);
}

Tensor Device::ones(const Shape& shape, DType dtype) const {
  return core::ops::filled("ones", state_, shape, 1, dtype);
}

Tensor Device::full(const Shape& shape, TypedNumber value, std::optional<DType> dtype) const {
  using namespace core::ops;
  if (!dtype && value.dtype == DType::boolean) dtype = DType::boolean;
  if (!dtype) dtype = is_real(value.dtype) ? DType::f32 : integer_type_for(value.value, value.value);
  return filled("full", state_, shape, value, *dtype);
}

Tensor Device::eye(std::int64_t rows, std::int64_t columns, std::int64_t diagonal, DType dtype) const {
  const core::ApiScope scope;
  using namespace core::ops;
  require_size("eye", "the number of rows", rows, 0);
  require_size("eye", "the number of columns", columns, 0);
  const Diagonal routine{static_cast<std::int32_t>(std::clamp(diagonal, -rows, columns)),
                         static_cast<std::int32_t>(core::element_of(dtype))};
  return RoutineRunner(state_)(routine, call_with({rows, columns}, literal("eye", state_, 1, dtype), dtype));
}

Tensor zeros_like(const Tensor& tensor, std::optional<DType> dtype) {
  return core::ops::filled_like("zeros_like", tensor, 0, dtype);
}

Tensor ones_like(const Tensor& tensor, std::optional<DType> dtype) {
  return core::ops::filled_like("ones_like", tensor, 1, dtype);
}

Tensor full_like(const Tensor& tensor, TypedNumber value, std::optional<DType> dtype) {
  return core::ops::filled_like("full_like", tensor, value, dtype);
}

}  // namespace polykern
