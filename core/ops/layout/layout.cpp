// The operations that only move elements.
#include "core/ops/layout/layout.hpp"

#include <polykern/operations/layout.hpp>

#include <algorithm>

#include "core/ops/common/runner.hpp"
#include "core/ops/layout/views.hpp"
#include "core/process/api_scope.hpp"

namespace polykern {
namespace core::ops {
namespace {

/// Every other stripe, from the first or the second.
struct Deinterleave {
  std::int32_t width;
  std::int32_t first;

  void operator()(KernelWriter& writer) const {
    const Term x = writer.cell(0);
    writer.emit(writer.element(0), writer.read(0, {writer.cell(1), x + (((x / width) + first) * width)}, true));
  }
};

struct Interleave {
  std::int32_t width;

  void operator()(KernelWriter& writer) const {
    const Term stripe = writer.cell(0) / width;
    const Terms indices{writer.cell(1), (stripe / 2 * width) + (writer.cell(0) % width)};
    writer.emit(writer.element(0), select(equal(stripe % 2, 0), writer.read(0, indices), writer.read(1, indices)));
  }
};

/// How many of so many columns go to the first of two matrices.
std::int64_t columns_of_first(std::int64_t columns, std::int64_t width) {
  return (columns / (2 * width) * width) + std::min(columns % (2 * width), width);
}

}  // namespace

Tensor on_rows(const Tensor& tensor, const Along& along, const Shape& shape,
               const std::function<Tensor(const Tensor&)>& work) {
  const Shape rows{along.outer * along.inner, along.length};
  if (along.inner == 1) return reshape(work(reshape(with_rows_in_memory(tensor), rows)), shape);
  // Such work passes over its rows several times, or has a schedule of its own for rows that lie in one piece.
  const Tensor turned = contiguous(matrix_transpose(reshape(tensor, {along.outer, along.length, along.inner})));
  const Tensor done = reshape(work(reshape(turned, rows)), turned.shape());
  return reshape(contiguous(matrix_transpose(done)), shape);
}

}  // namespace core::ops

Tensor submatrix(const Tensor& matrix, const Window& window) {
  const core::ApiScope scope;
  using namespace core::ops;
  require_matrix("submatrix", matrix);
  require_size("submatrix", "row", window.row, 0);
  require_size("submatrix", "column", window.column, 0);
  const std::int64_t rows_left = matrix.shape()[0] - window.row;
  const std::int64_t columns_left = matrix.shape()[1] - window.column;
  const std::int64_t rows = window.rows.value_or(std::max<std::int64_t>(rows_left, 0));
  const std::int64_t columns = window.columns.value_or(std::max<std::int64_t>(columns_left, 0));
  if (rows < 0 || rows > rows_left || columns < 0 || columns > columns_left) {
    refuse("submatrix", "a window of [{}, {}] from row {} and column {} does not fit the shape {}", rows, columns,
           window.row, window.column, to_string(matrix.shape()));
  }
  return slice(matrix, {{window.row, window.row + rows}, {window.column, window.column + columns}});
}

std::pair<Tensor, Tensor> split(const Tensor& matrix, std::int64_t width) {
  const core::ApiScope scope;
  using namespace core::ops;
  require_matrix("split", matrix);
  require_size("split", "width", width);
  const auto deal = [&](std::int32_t first, std::int64_t columns) {
    return RoutineRunner({matrix}).moving(Deinterleave{static_cast<std::int32_t>(width), first},
                                          {{matrix.shape()[0], columns}, {matrix}});
  };
  const std::int64_t columns = columns_of_first(matrix.shape()[1], width);
  return {deal(0, columns), deal(1, matrix.shape()[1] - columns)};
}

Tensor combine(const Tensor& first, const Tensor& second, std::int64_t width) {
  const core::ApiScope scope;
  using namespace core::ops;
  require_size("combine", "width", width);
  const Shape& one = first.shape();
  const Shape& other = second.shape();
  if (one.rank() != 2 || other.rank() != 2 || one[0] != other[0] ||
      one[1] != columns_of_first(one[1] + other[1], width)) {
    refuse("combine", "the shapes {} and {} are not those of a matrix that was split into stripes of {}",
           to_string(one), to_string(other), width);
  }
  if (first.dtype() != second.dtype()) {
    refuse("combine", "one matrix is {} and the other {}", to_string(first.dtype()), to_string(second.dtype()));
  }
  return RoutineRunner({first, second})
      .moving(Interleave{static_cast<std::int32_t>(width)}, {{one[0], one[1] + other[1]}, {first, second}});
}

}  // namespace polykern
