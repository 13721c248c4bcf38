// The types of IR values and of tensor elements, and constants of those types.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace polykern::ir {

/// The type of a value. Every value is a scalar: vectors are a matter of schedule, not of meaning.
/// Saved kernels and plugins hold these numbers, but for the last.
enum class Type : std::uint8_t {
  none,  ///< The "result" of an instruction that has none.
  boolean,
  i32,
  u32,
  i64,
  f32,
  f64,
  u64,
  number,  ///< A JavaScript number whose form is still to be chosen. It never leaves the front end.
};

/// How a tensor stores one element. The values are those of `polykern_element` in the plugin interface.
enum class Element : std::uint8_t {
#define POLYKERN_ELEMENT(name, ...) name,
#include "ir/elements.def"
#undef POLYKERN_ELEMENT
};

inline constexpr std::array kElements{
#define POLYKERN_ELEMENT(name, ...) Element::name,
#include "ir/elements.def"
#undef POLYKERN_ELEMENT
};

/// Gives what `use` does for a zero of the element's C++ type.
template <typename Use>
auto with_cpp_type(Element element, Use use) {
  switch (element) {
#define POLYKERN_ELEMENT(name, plugin_name, Stored, value) \
  case Element::name: return use(static_cast<Stored>(0));
#include "ir/elements.def"
#undef POLYKERN_ELEMENT
  }
  __builtin_unreachable();
}

constexpr bool is_unsigned(Type type) { return type == Type::u32 || type == Type::u64; }
constexpr bool is_integer64(Type type) { return type == Type::i64 || type == Type::u64; }
constexpr bool is_integer(Type type) { return type == Type::i32 || type == Type::u32 || is_integer64(type); }
constexpr bool is_float(Type type) { return type == Type::f32 || type == Type::f64 || type == Type::number; }
bool is_unsigned(Element element);

std::string_view name_of(Type type);
std::string_view name_of(Element element);
/// How C++ spells it.
std::string_view cpp_name_of(Type type);
std::string_view cpp_name_of(Element element);

/// In bytes. A boolean takes a word.
constexpr std::size_t size_of(Type type) {
  return is_integer64(type) || type == Type::f64 || type == Type::number ? 8 : 4;
}
std::size_t size_of(Element element);

/// The type that an element is read as and written from. The 8- and 16-bit ones widen to i32 and narrow by wrapping.
Type value_type(Element element);
/// The element that holds all values of a type as they are. A boolean has none.
std::optional<Element> element_holding(Type type);

/// What is known of a whole number when the kernel is compiled; both ends are included. They bound
/// `Constant::integer`, so a u64 that may reach 2^63 has those of any i64.
struct Bounds {
  std::int64_t low = 0;
  std::int64_t high = 0;

  static constexpr Bounds exactly(std::int64_t value) { return {value, value}; }
  [[nodiscard]] constexpr bool fixed() const { return low == high; }
  [[nodiscard]] constexpr bool contains(Bounds other) const { return low <= other.low && other.high <= high; }
  bool operator==(const Bounds&) const = default;
};

/// Every value of an integer type; 0 and 1 for a boolean.
Bounds bounds_of(Type type);
Bounds bounds_of(Element element);

/// Up to here a double, and so a JavaScript number, holds every whole number.
inline constexpr double kMaxWhole = 0x1p53;

/// A value known at compile time. `bits` is the type's own representation, zero-extended.
struct Constant {
  Type type = Type::none;
  std::uint64_t bits = 0;

  /// `value` as `Op::convert` would give it from a double: rounded, or cut toward zero and saturated.
  static Constant of(Type type, double value);
  /// `value` wrapped into an integer type, or rounded into another.
  static Constant of_integer(Type type, std::int64_t value);
  /// The value of an element whose bits are the lowest of `bits`.
  static Constant of_element(Element element, std::uint64_t bits);

  /// The numeric value; exact but for an integer beyond 2^53.
  [[nodiscard]] double real() const;
  /// The value of an integer or a boolean. A u64 gives the i64 with its bits.
  [[nodiscard]] std::int64_t integer() const;

  bool operator==(const Constant&) const = default;
};

}  // namespace polykern::ir
