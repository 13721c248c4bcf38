#include "core/ops/operands.hpp"

#include <polykern/operations.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/access.hpp"
#include "core/buckets.hpp"
#include "core/definition.hpp"
#include "core/ops/reductions.hpp"

namespace polykern::core::ops {
namespace {

using detail::Access;

/// Beside a tensor of u64 it is u64 if it can be, so that one type holds both.
Argument as_tensor_if_long(const std::vector<Argument>& operands, const Argument& operand) {
  const auto* fault = std::get_if<Access::Fault>(&Access::value(operand));
  if (fault == nullptr) return operand;
  const auto as_tensor = [&]<typename T>(T whole) -> Argument {
    if constexpr (std::integral<T>) {
      const bool beside_u64 = whole > 0 && tensor_in(operands.front())->dtype() == DType::u64;
      const DType dtype = std::is_unsigned_v<T> || beside_u64 ? DType::u64 : DType::i64;
      return reshape(Runner(operands).tensor(std::vector{whole}, dtype), {});
    }
    return operand;
  };
  return std::visit(as_tensor, fault->whole);
}

}  // namespace

std::optional<WholeRange> whole_range(const Argument& operand) {
  if (const Tensor* tensor = tensor_in(operand)) {
    if (is_real(tensor->dtype())) return std::nullopt;
    return whole_range(tensor->dtype());
  }
  const auto* integer = std::get_if<std::int64_t>(&Access::value(operand));
  const auto* real = std::get_if<double>(&Access::value(operand));
  if (integer == nullptr && (real == nullptr || !is_whole(*real))) return std::nullopt;
  const std::int64_t number = integer != nullptr ? *integer : static_cast<std::int64_t>(*real);
  const ir::Bounds bounds = Access::mark(operand) != 0 ? bucket_of(number).bounds : ir::Bounds::exactly(number);
  return WholeRange{static_cast<long double>(bounds.low), static_cast<long double>(bounds.high)};
}

double whole_size(const Argument& operand) {
  const std::optional<WholeRange> range = whole_range(operand);
  return range ? static_cast<double>(std::max({-range->low, range->high, 1.0L}))
               : std::numeric_limits<double>::quiet_NaN();
}

Element real_for(std::span<const Argument> operands) {
  const auto is_double = [](const Argument& any) { return tensor_in(any) && tensor_in(any)->dtype() == DType::f64; };
  return std::ranges::any_of(operands, is_double) ? Element::f64 : Element::f32;
}

std::vector<Argument> fitted(std::string_view operation, std::vector<Argument> operands, std::size_t first,
                             const Shape& shape) {
  for (Argument& operand : std::span(operands).subspan(first)) {
    operand = as_tensor_if_long(operands, operand);
    require_usable(operand, "an operand of", operation);
    if (std::holds_alternative<bool>(Access::value(operand)))
      refuse(operation, "it takes numbers and tensors, not a boolean");
    const Tensor* tensor = tensor_in(operand);
    if (tensor == nullptr) continue;
    const Shape& own = tensor->shape();
    const auto fits = [](std::int64_t size, std::int64_t wanted) { return size == 1 || size == wanted; };
    if (own.rank() > shape.rank() || !std::equal(own.begin(), own.end(), shape.end() - own.rank(), fits)) {
      refuse(operation, "the shape {} does not fit {}", to_string(own), to_string(shape));
    }
  }
  return operands;
}

Arithmetic::Arithmetic(std::span<const Argument> operands, double most) : result(real_for(operands)) {
  if (std::isnan(most) || most <= kMaxWholeInFloat) return;
  result = most <= INT32_MAX ? Element::i32 : Element::i64;
  checked = most >= 0x1.ffffp62;  // A little below 2^63, since the bound was rounded on its way.
}

Tracked Tracked::of(Term x, Element result) {
  return {x.to(value_type(result)), x.to(Type::f32), abs(x.to(Type::f32))};
}

void Tracked::emit(Draft& draft, const Arithmetic& arithmetic, Term steps) const {
  draft.emit(arithmetic.result, value);
  if (!arithmetic.checked) return;
  // A value that wrapped is off by 2^64 or more. Each step puts the estimate off by 2^-23 of the size at most.
  const Term fits = (abs(estimate - value.to(Type::f32)) < 0x1p63) & (size * steps.to(Type::f32) < 0x1p85);
  draft.emit(Element::i32, select(fits, draft.whole(0), 1));
}

Tracked operator+(const Tracked& a, const Tracked& b) {
  return {a.value + b.value, a.estimate + b.estimate, a.size + b.size};
}

Tracked operator*(const Tracked& a, const Tracked& b) {
  return {a.value * b.value, a.estimate * b.estimate, a.size * b.size};
}

Tensor result_from(std::string_view operation, const std::vector<Tensor>& outputs) {
  if (outputs.size() > 1) {
    as_one_step(outputs[1], outputs[1].shape(), DType::i32, [operation](const Tensor& flags) {
      require_no_overflow(operation, flags, DType::i64);
      return flags;
    });
  }
  return outputs.front();
}

}  // namespace polykern::core::ops
