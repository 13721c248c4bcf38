// Tensors that are put together from the elements of others.
#pragma once

#include <polykern/detail/api.hpp>
#include <polykern/number_list.hpp>
#include <polykern/tensor.hpp>

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <utility>
#include <vector>

namespace polykern {

/// The elements at these places along an axis, which the axes of `indices` replace. Without an axis, places count in
/// row-major order. A negative one counts from the end. If one is out of range, reading the result throws
/// `InvalidError`.
[[nodiscard]] POLYKERN_API Tensor take(const Tensor& tensor, const Tensor& indices, std::optional<int> axis = {});

/// Tensors one after another along an axis, on which alone their shapes may differ. With `std::nullopt` for the axis,
/// each is taken as one row. The result has the type that `where` would give.
[[nodiscard]] POLYKERN_API Tensor concat(const std::vector<Tensor>& tensors, std::optional<int> axis = 0);
/// The same for tensors of one shape, along a new axis at this place in the result.
[[nodiscard]] POLYKERN_API Tensor stack(const std::vector<Tensor>& tensors, int axis = 0);

/// What `pad` puts around `a b c`.
enum class PadMode : std::uint8_t {
  constant,   ///< `0 0 | a b c | 0 0`
  edge,       ///< `a a | a b c | c c`
  reflect,    ///< `c b | a b c | b a`
  symmetric,  ///< `b a | a b c | c b`
  wrap,       ///< `b c | a b c | a b`
};

/// How many elements `pad` adds before and after: `2` or `{2, 3}` for all axes, or `{{2, 3}, {0, 1}}` for each.
struct PadWidths {
  using Pair = std::pair<std::int64_t, std::int64_t>;

  template <std::integral Width>
  PadWidths(Width width) : pairs{Pair(width, width)} {}
  template <std::integral Before, std::integral After>
  PadWidths(Before before, After after) : pairs{Pair(before, after)} {}
  PadWidths(std::initializer_list<Pair> each) : pairs(each) {}
  PadWidths(std::vector<Pair> each) : pairs(std::move(each)) {}

  std::vector<Pair> pairs;
};

/// What `pad` adds.
struct PadOptions {
  PadMode mode = PadMode::constant;
  /// The constant, which the tensor's type must hold.
  TypedNumber value = 0;
};

/// A tensor with margins, which may be wider than it is.
[[nodiscard]] POLYKERN_API Tensor pad(const Tensor& tensor, const PadWidths& widths, const PadOptions& options = {});
/// The same, in a mode.
[[nodiscard]] inline Tensor pad(const Tensor& tensor, const PadWidths& widths, PadMode mode) {
  return pad(tensor, widths, PadOptions{.mode = mode});
}

}  // namespace polykern
