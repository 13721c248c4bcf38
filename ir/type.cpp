#include "ir/type.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <type_traits>

namespace polykern::ir {
namespace {

struct ElementInfo {
  std::string_view name;
  std::string_view cpp_name;
  std::size_t size;
  Type value;
  bool is_unsigned;
};

constexpr std::array kElementTable{
#define POLYKERN_ELEMENT(name, plugin_name, Stored, value) \
  ElementInfo{#name, #Stored, sizeof(Stored), Type::value, std::is_unsigned_v<Stored>},
#include "ir/elements.def"
#undef POLYKERN_ELEMENT
};

const ElementInfo& info(Element element) { return kElementTable.at(static_cast<std::size_t>(element)); }

template <typename Integer>
std::int64_t saturate(double value) {
  using Limits = std::numeric_limits<Integer>;
  if (std::isnan(value)) return 0;
  if (value <= static_cast<double>(Limits::min())) return Limits::min();
  return static_cast<std::int64_t>(value >= static_cast<double>(Limits::max()) ? Limits::max()
                                                                               : static_cast<Integer>(value));
}

}  // namespace

bool is_unsigned(Element element) { return info(element).is_unsigned; }

std::string_view name_of(Type type) {
  if (const std::optional<Element> element = element_holding(type)) return name_of(*element);
  if (type == Type::none) return "none";
  return type == Type::boolean ? "bool" : "number";
}

std::string_view name_of(Element element) { return info(element).name; }

std::string_view cpp_name_of(Type type) {
  return type == Type::boolean ? "bool" : cpp_name_of(element_holding(type).value_or(Element::f64));
}

std::string_view cpp_name_of(Element element) { return info(element).cpp_name; }

std::size_t size_of(Element element) { return info(element).size; }

Type value_type(Element element) { return info(element).value; }

std::optional<Element> element_holding(Type type) {
  for (const Element element : kElements) {
    if (value_type(element) == type && size_of(element) == size_of(type)) return element;
  }
  return std::nullopt;
}

Constant Constant::of(Type type, double value) {
  switch (type) {
    case Type::i32: return of_integer(type, saturate<std::int32_t>(value));
    case Type::u32: return of_integer(type, saturate<std::uint32_t>(value));
    case Type::i64: return of_integer(type, saturate<std::int64_t>(value));
    case Type::u64: return of_integer(type, saturate<std::uint64_t>(value));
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
    case Type::i64:
    case Type::u64: return {type, static_cast<std::uint64_t>(value)};
    // Not through a double, which would round twice.
    case Type::f32: return {type, std::bit_cast<std::uint32_t>(static_cast<float>(value))};
    case Type::boolean: return {type, static_cast<std::uint64_t>(value) & 1U};
    default: return of(type, static_cast<double>(value));
  }
}

Constant Constant::of_element(Element element, std::uint64_t bits) {
  const std::size_t unused = 64 - (8 * size_of(element));
  const Type type = value_type(element);
  if (is_float(type) || is_unsigned(element)) return {type, bits << unused >> unused};
  return of_integer(type, static_cast<std::int64_t>(bits << unused) >> unused);
}

double Constant::real() const {
  if (type == Type::u64) return static_cast<double>(bits);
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

Bounds bounds_of(Element element) {
  if (size_of(element) >= 4) return bounds_of(value_type(element));
  const std::int64_t count = std::int64_t{1} << (8 * size_of(element));
  return is_unsigned(element) ? Bounds{0, count - 1} : Bounds{-count / 2, (count / 2) - 1};
}

}  // namespace polykern::ir
