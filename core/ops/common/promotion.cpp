#include "core/ops/common/promotion.hpp"

#include <algorithm>
#include <array>

#include "core/access.hpp"
#include "core/ops/common/operands.hpp"

namespace polykern::core::ops {

Shape broadcast(std::string_view operation, const Shape& one, const Shape& another) {
  if (one == another) return one;
  const auto& [shorter, longer] = std::ranges::minmax(one, another, {}, &Shape::rank);
  std::array<std::int64_t, Shape::kMaxRank> sizes{};
  std::ranges::copy(longer, sizes.begin());
  for (std::size_t axis = longer.rank() - shorter.rank(); const std::int64_t size : shorter) {
    std::int64_t& common = sizes.at(axis++);
    if (common == 1) common = size;
    if (size != common && size != 1)
      refuse(operation, "the shapes {} and {} cannot be broadcast together", to_string(one), to_string(another));
  }
  return Shape(std::span(sizes).first(longer.rank()));
}

std::uint8_t repeats_of(const Shape& own, const Shape& cells) {
  unsigned bits = 0;
  for (std::size_t axis = 0; axis < own.rank(); ++axis) {
    if (own[own.rank() - 1 - axis] != cells[cells.rank() - 1 - axis]) bits |= 1U << axis;
  }
  return static_cast<std::uint8_t>(bits);
}

std::optional<DType> common_type(std::span<const Argument> operands) {
  using detail::Access;
  WholeRange all;
  bool has_integer_tensor = false;
  bool has_number = false;
  for (const Argument& operand : operands) {
    const Tensor* tensor = Access::tensor_in(operand);
    if (tensor != nullptr ? is_real(tensor->dtype()) : Access::is_fraction(operand))
      return static_cast<DType>(real_for(operands));
    const std::optional<WholeRange> range = whole_range(operand);
    if (!range) continue;  // It is `true` or `false`.
    all = {std::min(all.low, range->low), std::max(all.high, range->high)};
    has_integer_tensor = has_integer_tensor || (tensor != nullptr && tensor->dtype() != DType::boolean);
    has_number = has_number || tensor == nullptr;
  }
  if (!has_integer_tensor && !has_number) return DType::boolean;
  if (!has_integer_tensor)
    all = {std::min<long double>(all.low, INT32_MIN), std::max<long double>(all.high, INT32_MAX)};
  using enum DType;
  for (const DType type : {u8, i8, u16, i16, i32, u32, i64, u64}) {
    const WholeRange room = whole_range(type);
    if (room.low <= all.low && all.high <= room.high) return type;
  }
  return std::nullopt;
}

DType promoted(std::string_view operation, std::span<const Argument> operands) {
  if (const std::optional<DType> type = common_type(operands)) return *type;
  refuse(operation, "no integer type holds both u64 and negative numbers; convert one operand with astype");
}

}  // namespace polykern::core::ops
