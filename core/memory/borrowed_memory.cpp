#include "core/memory/borrowed_memory.hpp"

#include <fmt/ranges.h>
#include <polykern/error.hpp>

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "ir/kernel.hpp"

namespace polykern::core {
namespace {

struct MemoryAxis {
  std::int64_t stride = 0;  ///< Without its sign.
  std::int64_t size = 0;

  [[nodiscard]] std::int64_t reach() const { return stride * (size - 1); }
  auto operator<=>(const MemoryAxis&) const = default;
};

/// Those of more than one element, the shortest stride first.
std::vector<MemoryAxis> axes_in_memory(const Shape& shape, const PerAxis& strides, std::int64_t unit = 1) {
  std::vector<MemoryAxis> axes;
  for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] > 1) axes.push_back({std::abs(strides.at(axis)) * unit, shape[axis]});
  }
  std::ranges::sort(axes);
  return axes;
}

std::vector<MemoryAxis> axes_in_bytes(const BorrowedMemory& memory) {
  const auto unit = static_cast<std::int64_t>(size_of(memory.span.dtype));
  if (!memory.layout) return {{unit, static_cast<std::int64_t>(memory.span.count)}};
  return axes_in_memory(memory.layout->shape, memory.layout->strides(), unit);
}

/// Counted from the span's start and modulo `period`, all bytes lie below this.
std::int64_t width_modulo(const BorrowedMemory& memory, std::int64_t period) {
  auto width = static_cast<std::int64_t>(size_of(memory.span.dtype));
  for (const MemoryAxis& axis : axes_in_bytes(memory)) width += axis.stride % period != 0 ? axis.reach() : 0;
  return width;
}

[[noreturn]] void refuse_strides(const Shape& shape, const PerAxis& strides) {
  throw InvalidError(fmt::format("borrow: with the strides [{}], the shape {} spreads over more than {} elements",
                                 fmt::join(std::span(strides).first(shape.rank()), ", "), to_string(shape),
                                 ir::kMaxAxis));
}

}  // namespace

BorrowedMemory BorrowedMemory::strided(void* first, DType dtype, const Shape& shape, const PerAxis& strides) {
  std::int64_t below = 0;
  std::int64_t count = 1;
  for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
    const double reach = static_cast<double>(strides.at(axis)) * static_cast<double>(shape[axis] - 1);
    if (std::abs(reach) > ir::kMaxWhole) refuse_strides(shape, strides);
    count += static_cast<std::int64_t>(std::abs(reach));
    below += static_cast<std::int64_t>(std::max(-reach, 0.0));
  }
  // Without gaps, the span has the view's own axes in another order. With them, its last row is cut short, and so it
  // can only be one row: a kernel may touch all of a tensor that it is given.
  std::vector<std::int64_t> sizes;
  for (const MemoryAxis& axis : axes_in_memory(shape, strides)) {
    if (axis.stride > 0) sizes.insert(sizes.begin(), axis.size);
  }
  if (sizes.empty() || std::cmp_not_equal(Shape(sizes).count(), count)) sizes = {count};
  std::optional<Layout> layout;
  if (sizes.front() <= ir::kMaxAxis) layout = Layout::strided(Shape(sizes), below, shape, strides);
  if (!layout) refuse_strides(shape, strides);
  void* lowest = static_cast<std::byte*>(first) - (static_cast<std::size_t>(below) * size_of(dtype));
  return {{.address = lowest, .dtype = dtype, .count = static_cast<std::size_t>(count)},
          layout->is_dense() ? std::nullopt : layout};
}

bool BorrowedMemory::repeats_elements() const {
  std::int64_t reach = 0;
  for (const MemoryAxis& axis : axes_in_bytes(*this)) {
    if (axis.stride <= reach) return true;
    reach += axis.reach();
  }
  return false;
}

bool BorrowedMemory::overlaps(const BorrowedMemory& other) const {
  if (!span.overlaps(other.span)) return false;
  const auto distance = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(other.span.address) -
                                                  reinterpret_cast<std::uintptr_t>(span.address));
  const auto keeps_apart = [&](const MemoryAxis& axis) {
    const std::int64_t period = axis.stride;
    if (period == 0) return false;
    const std::int64_t shift = ((distance % period) + period) % period;
    return width_modulo(*this, period) <= shift && shift + width_modulo(other, period) <= period;
  };
  return std::ranges::none_of(axes_in_bytes(*this), keeps_apart) &&
         std::ranges::none_of(axes_in_bytes(other), keeps_apart);
}

}  // namespace polykern::core
