// The types of IR values and of tensor elements, and constants of those types.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace polykern::ir {

/// The type of a value. Every value is a scalar: vectors are a matter of schedule, not of meaning.
enum class Type : std::uint8_t {
  none,  ///< The "result" of an instruction that has none.
  boolean,
  i32,
  u32,
  i64,
  f32,
  f64,
  number,  ///< A JavaScript number whose form is still to be chosen. It never leaves the front end.
};

/// How a tensor stores one element. The values are those of `polykern_element` in the plugin interface.
enum class Element : std::uint8_t { u8, i8, u16, i16, i32, u32, f32, f64 };

constexpr bool is_integer(Type type) { return type == Type::i32 || type == Type::u32 || type == Type::i64; }
constexpr bool is_float(Type type) { return type == Type::f32 || type == Type::f64 || type == Type::number; }

std::string_view name_of(Type type);
std::string_view name_of(Element element);
std::size_t size_of(Element element);

/// The type that an element is read as and written from. The 8- and 16-bit ones widen to i32 and narrow by wrapping.
Type value_type(Element element);

/// What is known of a whole number when the kernel is compiled; both ends are included.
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

  /// The numeric value; exact but for an i64 beyond 2^53.
  [[nodiscard]] double real() const;
  /// The value of an integer or a boolean.
  [[nodiscard]] std::int64_t integer() const;

  bool operator==(const Constant&) const = default;
};

}  // namespace polykern::ir
