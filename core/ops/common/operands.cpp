#include "core/ops/common/operands.hpp"

#include <polykern/operations/layout.hpp>

#include <algorithm>
#include <limits>

#include "core/access.hpp"
#include "core/kernel/buckets.hpp"
#include "core/kernel/definition.hpp"
#include "core/ops/common/runner.hpp"

namespace polykern::core::ops {
namespace {

using detail::Access;

/// Beside a tensor of u64 it is u64 if it can be, so that one type holds both.
Argument as_tensor_if_long(const std::vector<Argument>& operands, const Argument& operand) {
  const auto as_tensor = [&]<typename T>(T whole) -> Argument {
    if constexpr (std::integral<T>) {
      const bool beside_u64 =
          whole > 0 && std::ranges::any_of(operands, [](const Argument& other) {
            return Access::tensor_in(other) != nullptr && Access::tensor_in(other)->dtype() == DType::u64;
          });
      const DType dtype = std::is_unsigned_v<T> || beside_u64 ? DType::u64 : DType::i64;
      return reshape(RoutineRunner(operands).tensor(std::vector{whole}, dtype), {});
    }
    return operand;
  };
  return std::visit(as_tensor, Access::unusable(operand)->whole);
}

}  // namespace

std::optional<WholeRange> whole_range(const Argument& operand) {
  if (const Tensor* tensor = Access::tensor_in(operand)) {
    if (is_real(tensor->dtype())) return std::nullopt;
    return whole_range(tensor->dtype());
  }
  const auto* integer = std::get_if<std::int64_t>(&Access::value(operand));
  const auto* real = std::get_if<double>(&Access::value(operand));
  if (integer == nullptr && (real == nullptr || !is_whole(*real))) return std::nullopt;
  const std::int64_t number = integer != nullptr ? *integer : static_cast<std::int64_t>(*real);
  const ir::Bounds bounds = Access::placeholder_id(operand) != 0 ? band_of(number) : ir::Bounds::exactly(number);
  return WholeRange{static_cast<long double>(bounds.low), static_cast<long double>(bounds.high)};
}

double whole_size(const Argument& operand) {
  const std::optional<WholeRange> range = whole_range(operand);
  return range ? static_cast<double>(std::max({-range->low, range->high, 1.0L}))
               : std::numeric_limits<double>::quiet_NaN();
}

long double fixed_number(const Argument& operand) {
  const auto number = []<typename T>(const T& value) {
    if constexpr (Number<T>) return static_cast<long double>(value);
    return std::numeric_limits<long double>::quiet_NaN();
  };
  return Access::placeholder_id(operand) == 0 ? std::visit(number, Access::value(operand)) : number(operand);
}

Element real_for(std::span<const Argument> operands) {
  const auto is_double = [](const Argument& any) {
    return Access::tensor_in(any) && Access::tensor_in(any)->dtype() == DType::f64;
  };
  return std::ranges::any_of(operands, is_double) ? Element::f64 : Element::f32;
}

std::vector<Argument> usable(std::string_view operation, std::vector<Argument> operands) {
  for (Argument& operand : operands) {
    if (Access::unusable(operand) == nullptr) continue;
    operand = as_tensor_if_long(operands, operand);
    require_usable(operand, "an operand of", operation);
  }
  return operands;
}

std::vector<Argument> fitted(std::string_view operation, std::vector<Argument> operands, std::size_t first,
                             const Shape& shape) {
  operands = usable(operation, std::move(operands));
  for (const Argument& operand : std::span(operands).subspan(first)) {
    if (std::holds_alternative<bool>(Access::value(operand)))
      refuse(operation, "it takes numbers and tensors, not a boolean");
    const Tensor* tensor = Access::tensor_in(operand);
    if (tensor != nullptr && !broadcasts_to(tensor->shape(), shape))
      refuse(operation, "the shape {} does not fit {}", to_string(tensor->shape()), to_string(shape));
  }
  return operands;
}

}  // namespace polykern::core::ops
