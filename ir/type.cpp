#include "ir/type.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

namespace polykern::ir {
namespace {

template <typename Integer>
std::int64_t saturate(double value) {
  using Limits = std::numeric_limits<Integer>;
  if (std::isnan(value)) return 0;
  if (value <= static_cast<double>(Limits::min())) return Limits::min();
  if (value >= static_cast<double>(Limits::max())) return Limits::max();
  return static_cast<std::int64_t>(value);
}

}  // namespace

std::string_view name_of(Type type) {
  constexpr std::array<std::string_view, 8> kNames{"none", "bool", "i32", "u32", "i64", "f32", "f64", "number"};
  return kNames.at(static_cast<std::size_t>(type));
}

std::string_view name_of(Element element) {
  constexpr std::array<std::string_view, 8> kNames{"u8", "i8", "u16", "i16", "i32", "u32", "f32", "f64"};
  return kNames.at(static_cast<std::size_t>(element));
}

std::size_t size_of(Element element) {
  constexpr std::array<std::size_t, 8> kSizes{1, 1, 2, 2, 4, 4, 4, 8};
  return kSizes.at(static_cast<std::size_t>(element));
}

Type value_type(Element element) {
  switch (element) {
    case Element::u32: return Type::u32;
    case Element::f32: return Type::f32;
    case Element::f64: return Type::f64;
    default: return Type::i32;
  }
}

Constant Constant::of(Type type, double value) {
  switch (type) {
    case Type::i32: return of_integer(type, saturate<std::int32_t>(value));
    case Type::u32: return of_integer(type, saturate<std::uint32_t>(value));
    case Type::i64: return of_integer(type, saturate<std::int64_t>(value));
    case Type::f32: return {type, std::bit_cast<std::uint32_t>(static_cast<float>(value))};
    case Type::f64:
    case Type::number: return {type, std::bit_cast<std::uint64_t>(value)};
    default: return {type, value != 0 ? 1U : 0U};
  }
}

Constant Constant::of_integer(Type type, std::int64_t value) {
  switch (type) {
    case Type::i32:
    case Type::u32: return {type, static_cast<std::uint32_t>(value)};
    case Type::i64: return {type, static_cast<std::uint64_t>(value)};
    // Not through a double, which would round twice.
    case Type::f32: return {type, std::bit_cast<std::uint32_t>(static_cast<float>(value))};
    case Type::boolean: return {type, static_cast<std::uint64_t>(value) & 1U};
    default: return of(type, static_cast<double>(value));
  }
}

double Constant::real() const {
  if (type == Type::f32) return static_cast<double>(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
  return is_float(type) ? std::bit_cast<double>(bits) : static_cast<double>(integer());
}

std::int64_t Constant::integer() const {
  return type == Type::i32 ? static_cast<std::int32_t>(bits) : static_cast<std::int64_t>(bits);
}

Bounds bounds_of(Type type) {
  switch (type) {
    case Type::boolean: return {0, 1};
    case Type::i32: return {INT32_MIN, INT32_MAX};
    case Type::u32: return {0, UINT32_MAX};
    default: return {INT64_MIN, INT64_MAX};
  }
}

}  // namespace polykern::ir
