#include "core/ops/common/literals.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/access.hpp"
#include "core/kernel/logical_device.hpp"
#include "core/memory/host_data.hpp"
#include "core/memory/storage.hpp"
#include "core/ops/common/shapes.hpp"

namespace polykern::core::ops {
namespace {

bool holds_exactly(DType integer, long double value) {
  const WholeRange range = whole_range(integer);
  return value >= range.low && value <= range.high && value == std::trunc(value);
}

[[noreturn]] void refuse_number(std::string_view operation, long double value, DType dtype) {
  if (holds_exactly(DType::i64, value) || holds_exactly(DType::u64, value))
    refuse(operation, "{} cannot hold {:.0f}", to_string(dtype), value);
  refuse(operation, "{} cannot hold {}", to_string(dtype), static_cast<double>(value));
}

void require_fit(std::string_view operation, TypedNumber number, DType dtype) {
  const long double value = number.value;
  if (!is_real(dtype)) return require_whole(operation, value, dtype);
  const long double rounded = dtype == DType::f32 ? static_cast<float>(value) : static_cast<double>(value);
  if (is_real(number.dtype) ? std::isfinite(rounded) != std::isfinite(value) : rounded != value)
    refuse_number(operation, value, dtype);
}

}  // namespace

void require_whole(std::string_view operation, long double value, DType dtype) {
  if (!holds_exactly(dtype, value)) refuse_number(operation, value, dtype);
}

DType integer_type_for(long double one, long double another) {
  for (const DType dtype : {DType::i32, DType::i64}) {
    if (holds_exactly(dtype, one) && holds_exactly(dtype, another)) return dtype;
  }
  return DType::u64;
}

Tensor tensor_of(std::string_view operation, const std::shared_ptr<LogicalDevice>& device,
                 std::span<const TypedNumber> numbers, const Shape& shape, DType dtype) {
  for (const TypedNumber number : numbers) require_fit(operation, number, dtype);
  const SharedBuffer buffer = with_cpp_type(element_of(dtype), [&]<typename T>(T) {
    std::vector<T> elements(numbers.size());
    std::ranges::transform(numbers, elements.begin(), [](TypedNumber one) { return static_cast<T>(one.value); });
    if (numbers.size() == 1) elements.resize(shape.count(), T{elements.front()});
    return place(device->placement.home_for(elements.size() * sizeof(T)), dtype,
                 {.data = elements.data(), .dtype = dtype, .sizes = {shape.begin(), shape.end()}});
  });
  return detail::Access::tensor(std::make_shared<Storage>(buffer), shape, dtype, device);
}

Argument literal(std::string_view operation, const std::shared_ptr<LogicalDevice>& device, TypedNumber number,
                 DType dtype) {
  if (size_of(dtype) == sizeof(std::int64_t)) return tensor_of(operation, device, {&number, 1}, {}, dtype);
  require_fit(operation, number, dtype);
  if (is_real(dtype)) return static_cast<float>(number.value);
  return static_cast<std::int64_t>(number.value);
}

}  // namespace polykern::core::ops
