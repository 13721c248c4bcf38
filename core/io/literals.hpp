// Numbers that are written as text, which names no type: the type that they get, and how a tensor's are spelled.
#pragma once

#include <polykern/io.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace polykern::formats {

/// A `double` unless it was written as an integer.
using Literal = std::variant<std::int64_t, std::uint64_t, double>;

double to_double(const Literal& literal);

/// From all of the text, in C's notation.
std::optional<Literal> parse_literal(std::string_view text);

/// Whether the nearest f32 has every digit of the text that this value was parsed from.
bool f32_has_the_digits(double value, std::string_view text);

/// Gathers the numbers of an array.
class Literals {
 public:
  /// With `needs_f64`, the array is not to be f32.
  void add(const Literal& literal, bool needs_f64 = false);

  /// Of the narrowest integer type if all are integers. Otherwise f32, unless that would change a whole number, or
  /// make a number infinite or zero. The options have the last word.
  [[nodiscard]] Tensor tensor(const Device& device, const Shape& shape, const ReadOptions& options) const;
  /// Throws for a number that an integer type cannot hold.
  [[nodiscard]] Tensor tensor(const Device& device, const Shape& shape, DType dtype) const;

 private:
  std::vector<Literal> literals_;
  std::int64_t least_ = 0;
  std::uint64_t most_ = 0;
  bool has_fractions_ = false;
  bool needs_f64_ = false;
};

/// A tensor's numbers, for writing.
class Numerals {
 public:
  explicit Numerals(const Tensor& tensor);

  /// The fewest digits that identify an element, but all those of a whole one; or NaN, Infinity or -Infinity.
  [[nodiscard]] std::string operator[](std::size_t index) const;
  /// Whether the element is what reading that literal into the tensor's type gives.
  [[nodiscard]] bool equals(std::size_t index, const Literal& literal) const;

 private:
  std::variant<std::vector<std::int64_t>, std::vector<std::uint64_t>, std::vector<float>, std::vector<double>> numbers_;
};

}  // namespace polykern::formats
