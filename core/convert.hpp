// Converts runs of numbers between the formats that a program may hold them in.
#pragma once

#include <polykern/host_array.hpp>
#include <polykern/shape.hpp>

#include <cstddef>
#include <optional>

namespace polykern::core {

constexpr detail::Format format_of(DType type) { return static_cast<detail::Format>(type); }

/// Elements in rows, which may have gaps between them.
struct Rows {
  /// Without a stride, they are one piece. Throws `InvalidError` for rows that overlap.
  explicit Rows(const Shape& shape, std::optional<std::size_t> row_stride = {});

  std::size_t count = 1;
  std::size_t length;
  std::size_t stride;
};

/// Copies rows into one piece. f64 to f32 rounds. Throws `InvalidError` if any other conversion would change a value.
void pack(detail::Format from, const void* source, const Rows& rows, detail::Format to, void* destination);
/// The other way round.
void unpack(detail::Format from, const void* source, const Rows& rows, detail::Format to, void* destination);

/// The type that a tensor of these numbers has. 64-bit integers get u32 if one is too large for i32.
DType dtype_for(const detail::HostArray& array, const Shape& shape);

}  // namespace polykern::core
