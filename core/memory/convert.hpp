// Converts runs of numbers between the types that a program may hold them in.
#pragma once

#include <polykern/host_array.hpp>
#include <polykern/shape.hpp>

#include <cstddef>
#include <optional>
#include <span>

namespace polykern::core {

/// Elements in rows, which may have gaps between them.
struct Rows {
  /// Without a stride, they are one piece. Throws `InvalidError` for rows that overlap.
  explicit Rows(const Shape& shape, std::optional<std::size_t> row_stride = {});
  /// Without gaps.
  Rows(std::size_t rows, std::size_t columns) : count(rows), length(columns), stride(columns) {}

  std::size_t count = 1;
  std::size_t length;
  std::size_t stride;
};

/// Copies rows into one piece. f64 to f32 rounds. Throws `InvalidError` if any other conversion would change a value.
void pack(DType from, const void* source, const Rows& rows, DType to, void* destination);
/// The same, for rows of one length that lie anywhere.
void pack(DType from, std::span<const void* const> rows, std::size_t length, DType to, void* destination);
/// The other way round.
void unpack(DType from, const void* source, const Rows& rows, DType to, void* destination);

}  // namespace polykern::core
