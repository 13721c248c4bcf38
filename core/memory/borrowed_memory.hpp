// Elements in the program's own memory, with any strides.
#pragma once

#include "core/device/pool.hpp"
#include "core/memory/layout.hpp"

namespace polykern::core {

struct BorrowedMemory {
  /// For a shape that is not empty. Throws `InvalidError` if the elements lie too far apart.
  static BorrowedMemory strided(void* first, DType dtype, const Shape& shape, const PerAxis& strides);

  /// Whether two of its elements may be one.
  [[nodiscard]] bool repeats_elements() const;
  /// Whether the two may have a byte in common. Channels of one picture, or blocks side by side, have none.
  [[nodiscard]] bool overlaps(const BorrowedMemory& other) const;

  /// From the lowest element to the highest, with the gaps between them.
  MemoryBlock span{};
  /// Nothing, if the elements are all of the span, in its order.
  std::optional<Layout> layout{};
};

}  // namespace polykern::core
