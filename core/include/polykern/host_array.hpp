// Numbers in the program's own memory: which C++ types count, and how the templates hand them to the library.
#pragma once

#include <polykern/shape.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <ranges>
#include <string_view>
#include <type_traits>
#include <vector>

namespace polykern {

/// `float`, `double`, or an integer of up to 64 bits other than `bool`.
template <typename T>
concept Number = std::same_as<T, float> || std::same_as<T, double> ||
                 (std::integral<T> && !std::same_as<T, bool> && sizeof(T) <= sizeof(std::int64_t));

/// What a tensor's elements can be read as.
template <typename T>
concept NumberOrBool = Number<T> || std::same_as<T, bool>;

/// Rows of the program's memory that may have gaps between them, as those of a `cv::Mat` or of a block of a matrix do.
/// It owns nothing, and goes wherever a range of numbers does: `Strided{pointer, {rows, columns}, row_stride}`.
template <typename T>
  requires Number<std::remove_const_t<T>>
struct Strided {
  /// The first element.
  T* data = nullptr;
  /// Its first axis counts the rows, each of which lies in one piece.
  Shape shape{};
  /// The elements, not bytes, from the start of one row to the start of the next.
  std::size_t row_stride = 0;
};

template <typename T>
Strided(T*, Shape, std::size_t) -> Strided<T>;

namespace detail {

/// Lets the library reach the insides of its own handles.
struct Access;

template <NumberOrBool T>
constexpr DType dtype_of() {
  constexpr bool kSigned = std::is_signed_v<T>;
  if (std::same_as<T, bool>) return DType::boolean;
  if (std::floating_point<T>) return std::same_as<T, float> ? DType::f32 : DType::f64;
  if (sizeof(T) == 1) return kSigned ? DType::i8 : DType::u8;
  if (sizeof(T) == 2) return kSigned ? DType::i16 : DType::u16;
  if (sizeof(T) == 4) return kSigned ? DType::i32 : DType::u32;
  return kSigned ? DType::i64 : DType::u64;
}

/// How deeply ranges are nested in `T`, and what the innermost hold.
template <typename T>
struct Nesting {
  using Leaf = std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>;
  static constexpr std::size_t kDepth = 0;
};

template <typename T>
  requires std::ranges::forward_range<const T> && (!std::same_as<std::ranges::range_value_t<const T>, T>)
struct Nesting<T> {
  using Inner = Nesting<std::ranges::range_value_t<const T>>;
  using Leaf = typename Inner::Leaf;
  static constexpr std::size_t kDepth = Inner::kDepth + 1;
};

template <typename T>
struct Nesting<Strided<T>> {
  using Leaf = std::remove_const_t<T>;
  static constexpr std::size_t kDepth = 1;
};

/// A view of numbers in row-major order.
struct HostArray {
  const void* data = nullptr;
  DType dtype = DType::f32;
  std::vector<std::int64_t> sizes{};
  /// As in `Strided`; empty if the rows have no gaps.
  std::optional<std::size_t> row_stride{};
  /// The lengths of two rows that should be alike and are not. `data` is then of no use.
  std::optional<std::array<std::int64_t, 2>> ragged{};
  /// If not empty, it replaces `data`: the start of each innermost row.
  std::vector<const void*> rows{};
};

/// Whether each innermost row lies in one piece, which stays where it is for as long as the range is left alone.
template <typename Range>
constexpr bool has_lasting_rows() {
  if constexpr (!std::ranges::range<const Range>) {
    return true;  // It is `Strided`.
  } else if constexpr (Nesting<Range>::kDepth > 1) {
    return std::is_lvalue_reference_v<std::ranges::range_reference_t<const Range>> &&
           has_lasting_rows<std::ranges::range_value_t<const Range>>();
  } else {
    return std::ranges::contiguous_range<const Range> && Number<std::ranges::range_value_t<const Range>>;
  }
}

/// Notes the sizes, and calls `add` on each innermost row.
template <typename Range, typename Add>
void gather(const Range& range, std::size_t axis, HostArray& array, const Add& add) {
  const auto length = static_cast<std::int64_t>(std::ranges::distance(range));
  if (axis == array.sizes.size()) array.sizes.push_back(length);
  if (length != array.sizes[axis] && !array.ragged) array.ragged = {array.sizes[axis], length};
  if constexpr (Nesting<Range>::kDepth > 1) {
    for (const auto& item : range) gather(item, axis + 1, array, add);
  } else {
    add(range);
  }
}

/// Gives `use` a view of a range's numbers. They are copied only if it has no lasting rows.
template <typename Range, typename Use>
auto with_host_array(const Range& range, Use use) {
  using Leaf = typename Nesting<Range>::Leaf;
  HostArray array{.dtype = dtype_of<Leaf>()};
  std::vector<Leaf> numbers;
  gather(range, 0, array, [&](const auto& row) {
    if constexpr (!has_lasting_rows<Range>()) {
      for (const auto& item : row) numbers.push_back(static_cast<Leaf>(item));
      array.data = numbers.data();
    } else if constexpr (Nesting<Range>::kDepth > 1) {
      array.rows.push_back(std::ranges::data(row));
    } else {
      array.data = std::ranges::data(row);
    }
  });
  array.sizes.resize(Nesting<Range>::kDepth);
  return use(array);
}

template <typename T, typename Use>
auto with_host_array(const Strided<T>& rows, Use use) {
  return use(HostArray{.data = rows.data,
                       .dtype = dtype_of<std::remove_const_t<T>>(),
                       .sizes = {rows.shape.begin(), rows.shape.end()},
                       .row_stride = rows.row_stride});
}

}  // namespace detail

/// A range of numbers or of `bool`, or of such ranges: `std::vector`, `std::span`, `std::array` and the like. So is
/// `Strided`, and text is not.
template <typename T>
concept HostRange = (detail::Nesting<T>::kDepth > 0) && Number<typename detail::Nesting<T>::Leaf> &&
                    (!std::convertible_to<const T&, std::string_view>);

/// A range that a tensor can be made to stand for: its elements lie in one piece, and it is not a temporary that
/// owns them.
template <typename T>
concept Borrowable =
    std::ranges::contiguous_range<T> && std::ranges::borrowed_range<T> && Number<std::ranges::range_value_t<T>>;

}  // namespace polykern
