// Operations that only move elements, and keep their type.
#pragma once

#include <polykern/detail/api.hpp>
#include <polykern/operations/views.hpp>
#include <polykern/shape.hpp>
#include <polykern/tensor.hpp>

#include <cstdint>
#include <optional>
#include <utility>

namespace polykern {

/// A part of a matrix: where it starts, and its size. A size that is left empty reaches to the end.
struct Window {
  std::int64_t row = 0;
  std::int64_t column = 0;
  std::optional<std::int64_t> rows{};
  std::optional<std::int64_t> columns{};
};

/// A view of a window, which must lie within the matrix.
[[nodiscard]] POLYKERN_API Tensor submatrix(const Tensor& matrix, const Window& window);
/// Cuts a matrix into stripes of `width` columns, and deals them alternately to two matrices.
[[nodiscard]] POLYKERN_API std::pair<Tensor, Tensor> split(const Tensor& matrix, std::int64_t width);
/// The matrix that `split` would deal into these two.
[[nodiscard]] POLYKERN_API Tensor combine(const Tensor& first, const Tensor& second, std::int64_t width);

}  // namespace polykern
