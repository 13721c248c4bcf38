// Copies the program's own numbers into buffers. Mistakes in them are thrown as `InvalidError`.
#pragma once

#include <polykern/host_array.hpp>
#include <polykern/shape.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/memory/convert.hpp"
#include "core/memory/device_buffer.hpp"

namespace polykern::core {

inline constexpr std::string_view kRaggedDepths = "the array is ragged: it has a number and an array side by side";

/// The problem with two rows of these lengths.
std::string ragged_rows(std::int64_t one, std::int64_t another);

/// Refuses an array that is ragged.
Shape shape_of(const detail::HostArray& array);

/// Refuses a number of elements that is not the shape's.
void require_count(const Shape& shape, std::size_t count);

/// A range's numbers where the program has them, as elements of `dtype`. It does not own them.
class RangeView {
 public:
  RangeView(detail::HostArray array, DType dtype);

  /// The memory, if it is one piece and needs no converting.
  [[nodiscard]] std::optional<MemoryBlock> as_block() const;
  [[nodiscard]] bool overlaps(const MemoryBlock& memory) const;
  /// Throws `BackendError` too.
  [[nodiscard]] SharedBuffer copy_on(const std::shared_ptr<OpenDevice>& device) const;

 private:
  detail::HostArray array_;
  DType dtype_;
  Rows rows_;
};

/// A copy on `device`, converted to `dtype`, or on the host if that one cannot take it.
SharedBuffer place(const std::shared_ptr<OpenDevice>& device, DType dtype, const detail::HostArray& array);

}  // namespace polykern::core
