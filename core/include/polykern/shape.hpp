// The shape and the element type of a tensor.
#pragma once

#include <polykern/detail/api.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <span>
#include <string>
#include <string_view>

namespace polykern {

/// The type of a tensor's elements. A `boolean` takes one byte, and a kernel reads it as 0 or 1.
// NOLINTNEXTLINE(readability-enum-initial-value): all but the last count as the elements of polykern/plugin.h do.
enum class DType : std::uint8_t { u8, i8, u16, i16, i32, u32, f32, f64, i64, u64, boolean = UINT8_MAX };

/// "u8", "f32" and so on.
POLYKERN_API std::string_view to_string(DType type);
/// Writes the same.
POLYKERN_API std::ostream& operator<<(std::ostream& stream, DType type);
/// The bytes in one element.
POLYKERN_API std::size_t size_of(DType type);

struct Output;

/// Sizes, outermost first as in NumPy. There are at most five, each from 0 to 2^31 - 1.
class POLYKERN_API Shape {
 public:
  /// The most axes.
  static constexpr std::size_t kMaxRank = 5;

  /// Rank 0: a single element.
  Shape() = default;
  /// Throws `InvalidError` for sizes beyond the limits.
  explicit Shape(std::span<const std::int64_t> sizes);
  /// `{3, 4}`, from any integer types.
  template <std::integral... Sizes>
  Shape(Sizes... sizes)
      : Shape(std::span<const std::int64_t>(
            std::array<std::int64_t, sizeof...(Sizes)>{static_cast<std::int64_t>(sizes)...})) {}

  /// The number of axes.
  [[nodiscard]] std::size_t rank() const { return rank_; }
  /// The number of elements.
  [[nodiscard]] std::size_t count() const;
  /// The size of an axis below the rank.
  [[nodiscard]] std::int64_t operator[](std::size_t axis) const { return sizes_.at(axis); }
  /// A shape is a range of its sizes.
  [[nodiscard]] const std::int64_t* begin() const { return sizes_.data(); }
  [[nodiscard]] const std::int64_t* end() const { return sizes_.data() + rank_; }

  /// A kernel's output with this shape, as in `{.output = tensor.shape()}`.
  operator Output() const;

  /// The same rank and sizes.
  bool operator==(const Shape&) const = default;

 private:
  std::array<std::int64_t, kMaxRank> sizes_{};
  std::size_t rank_ = 0;
};

/// "[3, 4]".
POLYKERN_API std::string to_string(const Shape& shape);
/// Writes the same.
POLYKERN_API std::ostream& operator<<(std::ostream& stream, const Shape& shape);

}  // namespace polykern
