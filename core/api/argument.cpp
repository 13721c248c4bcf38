#include <polykern/argument.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/access.hpp"
#include "core/kernel/buckets.hpp"
#include "core/memory/host_data.hpp"
#include "core/memory/lent_ranges.hpp"
#include "core/memory/storage.hpp"
#include "core/process/api_scope.hpp"
#include "host/float_mode.hpp"

namespace polykern {
namespace {

using detail::Access;

std::string too_large(const std::string& number) {
  return fmt::format("the whole number {} is beyond 2^53, where JavaScript's are no longer exact", number);
}

/// The shape that all items share; a number has rank 0.
Shape common_shape(std::span<const Argument> items) {
  Shape common;
  for (const Argument& item : items) {
    if (const auto* unusable = Access::unusable(item)) throw InvalidError(unusable->problem);
    const auto* tensor = Access::tensor_in(item);
    const Shape shape = tensor != nullptr ? tensor->shape() : Shape();
    if (&item == items.data()) common = shape;
    if (shape == common) continue;
    const auto [one, another] = std::ranges::mismatch(common, shape);
    if (one != common.end() && another != shape.end()) throw InvalidError(core::ragged_rows(*one, *another));
    throw InvalidError(std::string(core::kRaggedDepths));
  }
  return common;
}

void read_item(const Argument& item, std::span<double> into) {
  if (const Tensor* tensor = Access::tensor_in(item, true)) return tensor->read(into);
  std::visit(
      [&]<typename T>(const T& value) {
        if constexpr (std::is_arithmetic_v<T>) into.front() = static_cast<double>(value);
      },
      Access::value(item));
}

Tensor lent_tensor(const detail::HostArray& array, DType dtype) {
  return Access::tensor(std::make_shared<core::Storage>(core::RangeView(array, dtype)), core::shape_of(array), dtype);
}

}  // namespace

Argument::Argument(Tensor tensor) : value_(std::move(tensor)) {}
Argument::Argument(std::in_place_t /*tag*/, Value value) : value_(std::move(value)) {}
Argument::Argument(const Argument& other) = default;
Argument::Argument(Argument&& other) noexcept = default;
Argument& Argument::operator=(const Argument& other) = default;
Argument& Argument::operator=(Argument&& other) noexcept = default;
Argument::~Argument() = default;

Argument Argument::from_number(std::int64_t number) {
  if (number >= -core::kMaxWhole && number <= core::kMaxWhole) return {std::in_place, number};
  return {std::in_place, Unusable{too_large(std::to_string(number)), number}};
}

Argument Argument::from_number(std::uint64_t number) {
  if (std::in_range<std::int64_t>(number)) return from_number(static_cast<std::int64_t>(number));
  return {std::in_place, Unusable{too_large(std::to_string(number)), number}};
}

Argument Argument::from_number(float number) {
  const host::DefaultFloatMode float_mode;
  const volatile float read_here = number;  // Or the compiler could do the arithmetic before the mode is set.
  return {std::in_place, static_cast<double>(read_here)};
}

Argument Argument::from_number(double number) {
  const host::DefaultFloatMode float_mode;
  const volatile double read_here = number;
  const double value = read_here;
  const bool might_round = std::abs(value) > static_cast<double>(core::kMaxWholeInFloat);
  if (!might_round || !core::is_whole(value)) return {std::in_place, value};
  Argument whole(std::in_place, static_cast<std::int64_t>(value));
  whole.was_real_ = true;
  return whole;
}

Argument Argument::from_array(const detail::HostArray& array) {
  const core::ApiScope scope;
  Argument argument = lent_array(array);
  core::keep_ranges({&argument, 1});
  return argument;
}

Argument Argument::lent_array(const detail::HostArray& array) {
  const core::ApiScope scope;
  try {
    const Tensor exact = lent_tensor(array, array.dtype);
    return exact.dtype() == DType::f64 ? Access::with_unrounded(lent_tensor(array, DType::f32), exact) : exact;
  } catch (const InvalidError& error) {
    return {std::in_place, Unusable{error.what()}};
  }
}

Argument Argument::array(std::span<const Argument> items) {
  const core::ApiScope scope;
  try {
    const Shape row = common_shape(items);
    std::vector<double> numbers(items.size() * row.count());
    for (std::size_t index = 0; index < items.size(); ++index)
      read_item(items[index], std::span(numbers).subspan(index * row.count(), row.count()));
    detail::HostArray array{.data = numbers.data(), .dtype = DType::f64, .sizes = {row.begin(), row.end()}};
    array.sizes.insert(array.sizes.begin(), std::ssize(items));
    const Tensor exact = Access::made_in(false, lent_tensor(array, DType::f64));
    Argument argument = Access::with_unrounded(lent_tensor(array, DType::f32), exact);
    core::keep_ranges({&argument, 1});
    return argument;
  } catch (const InvalidError& error) {
    return {std::in_place, Unusable{error.what()}};
  }
}

}  // namespace polykern
