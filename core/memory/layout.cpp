#include "core/memory/layout.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <tuple>
#include <utility>
#include <vector>

#include "core/element.hpp"
#include "host/bulk_memory.hpp"
#include "ir/kernel.hpp"

namespace polykern::core {
namespace {

constexpr std::int64_t kCacheLine = 64;
constexpr std::int64_t kTileSide = 64;
/// Longer runs are cut, for threads to share.
constexpr std::int64_t kLongestRun = 1 << 16;

PerAxis dense_strides(const Shape& shape) {
  PerAxis strides{};
  std::int64_t stride = 1;
  for (std::size_t axis = shape.rank(); axis-- > 0; stride *= shape[axis]) strides.at(axis) = stride;
  return strides;
}

/// The innermost axis of the base that the view runs off, if there is one.
std::optional<std::size_t> overrun_axis(const Layout& layout) {
  PerAxis least = layout.starts;
  PerAxis most = layout.starts;
  for (std::size_t axis = 0; axis < layout.shape.rank(); ++axis) {
    const auto [along, step] = layout.axes.at(axis);
    (step < 0 ? least : most).at(along) += step * (layout.shape[axis] - 1);
  }
  for (std::size_t axis = layout.base.rank(); axis-- > 0;) {
    if (least.at(axis) < 0 || most.at(axis) >= layout.base[axis]) return axis;
  }
  return std::nullopt;
}

template <std::size_t kBytes>
void copy_run(const std::byte* from, std::int64_t from_step, std::byte* to, std::int64_t to_step, std::int64_t count) {
  constexpr auto kSize = static_cast<std::int64_t>(kBytes);
  if (from_step == 1 && to_step == 1) {
    std::memcpy(to, from, static_cast<std::size_t>(count) * kBytes);
    return;
  }
  for (std::int64_t index = 0; index < count; ++index)
    std::memcpy(to + (index * to_step * kSize), from + (index * from_step * kSize), kBytes);
}

}  // namespace

Layout Layout::of(const Shape& shape) {
  Layout layout{.base = shape, .shape = shape};
  for (std::uint32_t axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] > 1) layout.axes.at(axis) = {axis, 1};
  }
  return layout;
}

std::optional<Layout> Layout::strided(Shape base, std::int64_t offset, const Shape& shape, const PerAxis& strides) {
  for (;;) {
    Layout layout{.base = base, .shape = shape};
    const PerAxis units = dense_strides(base);
    for (std::size_t axis = 0; axis < base.rank(); ++axis)
      layout.starts.at(axis) = offset / units.at(axis) % base[axis];
    for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
      if (shape[axis] == 1 || strides.at(axis) == 0) continue;
      std::uint32_t along = 0;
      while (strides.at(axis) % units.at(along) != 0) ++along;
      layout.axes.at(axis) = {along, strides.at(axis) / units.at(along)};
    }
    const std::optional<std::size_t> overrun = overrun_axis(layout);
    if (!overrun) return layout;
    std::vector<std::int64_t> sizes(base.begin(), base.end());
    sizes.at(*overrun - 1) *= base[*overrun];
    if (sizes.at(*overrun - 1) > ir::kMaxAxis) return std::nullopt;
    sizes.erase(sizes.begin() + static_cast<std::ptrdiff_t>(*overrun));
    base = Shape(sizes);
  }
}

Layout Layout::then(const Layout& part) const {
  Layout both{.base = base, .starts = starts, .shape = part.shape};
  for (std::size_t axis = 0; axis < shape.rank(); ++axis)
    both.starts.at(axes.at(axis).along) += axes.at(axis).step * part.starts.at(axis);
  for (std::size_t axis = 0; axis < part.shape.rank(); ++axis) {
    const Axis& own = axes.at(part.axes.at(axis).along);
    if (const std::int64_t step = own.step * part.axes.at(axis).step; step != 0) both.axes.at(axis) = {own.along, step};
  }
  return both;
}

std::optional<Layout> Layout::reshaped(const Shape& other) const {
  if (other == shape) return *this;
  const PerAxis own = strides();
  PerAxis wanted{};
  // From the innermost axis on, the old ones are joined into a run of one stride, from which the new ones are cut.
  std::int64_t run = 1;
  std::int64_t stride = 0;
  for (std::size_t axis = other.rank(), old = shape.rank(); axis-- > 0;) {
    while (run % other[axis] != 0) {
      if (shape[--old] == 1) continue;
      if (run == 1) stride = own.at(old);
      if (own.at(old) != run * stride) return std::nullopt;
      run *= shape[old];
    }
    wanted.at(axis) = stride;
    stride *= other[axis];
    run /= other[axis];
  }
  return strided(base, offset(), other, wanted);
}

std::int64_t Layout::offset() const {
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < base.rank(); ++axis) offset = (offset * base[axis]) + starts.at(axis);
  return offset;
}

PerAxis Layout::strides() const {
  const PerAxis units = dense_strides(base);
  PerAxis strides{};
  std::ranges::transform(axes, strides.begin(), [&](const Axis& axis) { return axis.step * units.at(axis.along); });
  return strides;
}

bool Layout::is_dense() const { return shape.count() == base.count() && strides() == of(shape).strides(); }

void copy_elements(DType dtype, const void* from, const Layout& source, void* to, const Layout& target) {
  const Shape& shape = source.shape;
  const auto run = with_cpp_type(element_of(dtype), []<typename T>(T) { return &copy_run<sizeof(T)>; });
  const auto bytes = static_cast<std::int64_t>(size_of(dtype));
  const PerAxis from_strides = source.strides();
  const PerAxis to_strides = target.strides();
  const auto* from_first = static_cast<const std::byte*>(from) + (source.offset() * bytes);
  auto* to_first = static_cast<std::byte*>(to) + (target.offset() * bytes);
  // A run is as long as the axes that both sides step through evenly.
  std::int64_t length = 1;
  std::int64_t from_step = 1;
  std::int64_t to_step = 1;
  std::size_t outer = shape.rank();
  for (; outer > 0; length *= shape[--outer]) {
    const std::size_t axis = outer - 1;
    if (shape[axis] == 1) continue;
    if (length == 1) std::tie(from_step, to_step) = std::pair(from_strides.at(axis), to_strides.at(axis));
    if (from_strides.at(axis) != length * from_step || to_strides.at(axis) != length * to_step) break;
  }
  // Where a run crosses memory, the next ones share its cache lines, and so they are copied together, a tile at a time.
  const bool crosses = std::max(std::abs(from_step), std::abs(to_step)) * bytes >= kCacheLine;
  const std::int64_t width = std::min(length, crosses ? kTileSide : kLongestRun);
  const std::int64_t height = crosses ? kTileSide : kLongestRun / width;
  const std::int64_t runs = static_cast<std::int64_t>(shape.count()) / length;
  const std::int64_t across = (length + width - 1) / width;
  const auto copy_tile = [&](std::int64_t first_run, std::int64_t column) {
    for (std::int64_t place = first_run; place < std::min(first_run + height, runs); ++place) {
      std::int64_t from_offset = column * from_step;
      std::int64_t to_offset = column * to_step;
      std::int64_t rest = place;
      for (std::size_t axis = outer; axis-- > 0; rest /= shape[axis]) {
        from_offset += rest % shape[axis] * from_strides.at(axis);
        to_offset += rest % shape[axis] * to_strides.at(axis);
      }
      run(from_first + (from_offset * bytes), from_step, to_first + (to_offset * bytes), to_step,
          std::min(width, length - column));
    }
  };
  const auto tiles = static_cast<std::size_t>((runs + height - 1) / height * across);
  host::in_slices(tiles, shape.count() * size_of(dtype) / tiles, [&](std::size_t begin, std::size_t end) {
    for (auto tile = static_cast<std::int64_t>(begin); std::cmp_less(tile, end); ++tile)
      copy_tile(tile / across * height, tile % across * width);
  });
}

}  // namespace polykern::core
