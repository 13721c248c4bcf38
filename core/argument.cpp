#include <polykern/argument.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/access.hpp"
#include "core/buckets.hpp"
#include "core/convert.hpp"
#include "core/host_data.hpp"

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
    if (const auto* fault = std::get_if<Access::Fault>(&Access::value(item))) throw InvalidError(fault->problem);
    const auto* tensor = std::get_if<Tensor>(&Access::value(item));
    const Shape shape = tensor != nullptr ? tensor->shape() : Shape();
    if (&item == items.data()) common = shape;
    if (shape == common) continue;
    const auto [one, another] = std::ranges::mismatch(common, shape);
    if (one != common.end() && another != shape.end()) throw InvalidError(core::ragged_rows(*one, *another));
    throw InvalidError("the array is ragged: it has a number and an array side by side");
  }
  return common;
}

void read_item(const Argument& item, std::span<float> into) {
  std::visit(
      [&]<typename T>(const T& value) {
        if constexpr (std::same_as<T, Tensor>) value.read(into);
        if constexpr (std::is_arithmetic_v<T>) into.front() = static_cast<float>(value);
      },
      Access::value(item));
}

Tensor stack(std::span<const Argument> items) {
  const Shape row = common_shape(items);
  std::vector<std::int64_t> sizes(row.begin(), row.end());
  sizes.insert(sizes.begin(), std::ssize(items));
  const Shape shape(sizes);
  const auto buffer = std::make_shared<const core::Buffer>(core::host(), DType::f32, shape.count());
  auto* next = static_cast<float*>(buffer->block().address);
  for (const Argument& item : items) {
    read_item(item, {next, row.count()});
    next += row.count();
  }
  return Access::tensor(std::make_shared<core::Storage>(buffer), shape, DType::f32);
}

}  // namespace

Argument Argument::from_number(std::int64_t number) {
  if (number >= -core::kMaxWhole && number <= core::kMaxWhole) return {std::in_place, number};
  return {std::in_place, Fault{too_large(std::to_string(number))}};
}

Argument Argument::from_number(std::uint64_t number) {
  if (std::in_range<std::int64_t>(number)) return from_number(static_cast<std::int64_t>(number));
  return {std::in_place, Fault{too_large(std::to_string(number))}};
}

Argument Argument::from_number(float number) { return {std::in_place, static_cast<double>(number)}; }

Argument Argument::from_number(double number) {
  const bool might_round = std::abs(number) > static_cast<double>(core::kMaxWholeInFloat);
  if (might_round && core::is_whole(number)) return {std::in_place, static_cast<std::int64_t>(number)};
  return {std::in_place, number};
}

Argument Argument::from_array(const detail::HostArray& array) {
  try {
    const Shape shape = core::shape_of(array);
    const DType dtype = array.format == detail::Format::f64 ? DType::f32 : core::dtype_for(array, shape.count());
    return Access::tensor(std::make_shared<core::Storage>(core::place(core::host(), dtype, array)), shape, dtype);
  } catch (const InvalidError& error) {
    return {std::in_place, Fault{error.what()}};
  }
}

Argument Argument::array(std::span<const Argument> items) {
  try {
    return stack(items);
  } catch (const InvalidError& error) {
    return {std::in_place, Fault{error.what()}};
  }
}

}  // namespace polykern
