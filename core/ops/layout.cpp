// The operations that only move elements.
#include "core/ops/layout.hpp"

#include <polykern/operations.hpp>

#include <algorithm>

#include "core/access.hpp"
#include "core/ops/runner.hpp"
#include "core/process/api_scope.hpp"
#include "core/storage.hpp"

namespace polykern {
namespace core::ops {
namespace {

/// Of a matrix, or of each in a stack.
struct Transpose {
  void operator()(Draft& draft) const {
    Terms indices{draft.cell(0), draft.cell(1)};
    if (draft.rank(0) == 3) indices.insert(indices.begin(), draft.cell(2));
    draft.emit(draft.element(0), draft.read(0, indices, true));
  }
};

struct Cut {
  void operator()(Draft& draft) const {
    const Terms indices{draft.cell(1) + draft.number(1), draft.cell(0) + draft.number(2)};
    draft.emit(draft.element(0), draft.read(0, indices, true));
  }
};

/// Every other stripe, from the first or the second.
struct Deal {
  std::int32_t width;
  std::int32_t first;

  void operator()(Draft& draft) const {
    const Term x = draft.cell(0);
    draft.emit(draft.element(0), draft.read(0, {draft.cell(1), x + (((x / width) + first) * width)}, true));
  }
};

struct Interleave {
  std::int32_t width;

  void operator()(Draft& draft) const {
    const Term stripe = draft.cell(0) / width;
    const Terms indices{draft.cell(1), (stripe / 2 * width) + (draft.cell(0) % width)};
    draft.emit(draft.element(0), select(equal(stripe % 2, 0), draft.read(0, indices), draft.read(1, indices)));
  }
};

/// How many of so many columns go to the first of two matrices.
std::int64_t dealt_first(std::int64_t columns, std::int64_t width) {
  return (columns / (2 * width) * width) + std::min(columns % (2 * width), width);
}

}  // namespace

Tensor on_rows(const Tensor& tensor, const Along& along, const Shape& shape,
               const std::function<Tensor(const Tensor&)>& work) {
  const Shape rows{along.outer * along.inner, along.length};
  if (along.inner == 1) return reshape(work(reshape(tensor, rows)), shape);
  const Runner run({tensor});
  const Shape own{along.outer, along.length, along.inner};
  const Shape turned{along.outer, along.inner, along.length};
  const Tensor done = work(reshape(run(Transpose{}, {turned, {reshape(tensor, own)}}), rows));
  return reshape(run(Transpose{}, {own, {reshape(done, turned)}}), shape);
}

}  // namespace core::ops

Tensor reshape(const Tensor& tensor, const Shape& shape) {
  using namespace core::ops;
  if (shape == tensor.shape()) return tensor;
  if (shape.count() != tensor.shape().count()) {
    refuse("reshape", "the shape {} has {} elements, and {} has {}", to_string(tensor.shape()), tensor.shape().count(),
           to_string(shape), shape.count());
  }
  // A pipeline must know a tensor that it has captured in every shape.
  if (detail::Access::storage(tensor).has_numbers()) return detail::Access::reshaped(tensor, shape);
  return as_one_step(tensor, shape, tensor.dtype(),
                     [shape](const Tensor& given) { return detail::Access::reshaped(given, shape); });
}

Tensor transpose(const Tensor& matrix) {
  const core::ApiScope scope;
  using namespace core::ops;
  require_matrix("transpose", matrix);
  return Runner({matrix})(Transpose{}, {{matrix.shape()[1], matrix.shape()[0]}, {matrix}});
}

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
  return Runner({matrix})(Cut{}, {{rows, columns}, {matrix, window.row, window.column}});
}

std::pair<Tensor, Tensor> split(const Tensor& matrix, std::int64_t width) {
  const core::ApiScope scope;
  using namespace core::ops;
  require_matrix("split", matrix);
  require_size("split", "width", width);
  const auto deal = [&](std::int32_t first, std::int64_t columns) {
    return Runner({matrix})(Deal{static_cast<std::int32_t>(width), first}, {{matrix.shape()[0], columns}, {matrix}});
  };
  const std::int64_t columns = dealt_first(matrix.shape()[1], width);
  return {deal(0, columns), deal(1, matrix.shape()[1] - columns)};
}

Tensor combine(const Tensor& first, const Tensor& second, std::int64_t width) {
  const core::ApiScope scope;
  using namespace core::ops;
  require_size("combine", "width", width);
  const Shape& one = first.shape();
  const Shape& other = second.shape();
  if (one.rank() != 2 || other.rank() != 2 || one[0] != other[0] || one[1] != dealt_first(one[1] + other[1], width)) {
    refuse("combine", "the shapes {} and {} are not those of a matrix that was split into stripes of {}",
           to_string(one), to_string(other), width);
  }
  if (first.dtype() != second.dtype()) {
    refuse("combine", "one matrix is {} and the other {}", to_string(first.dtype()), to_string(second.dtype()));
  }
  return Runner({first, second})(Interleave{static_cast<std::int32_t>(width)},
                                 {{one[0], one[1] + other[1]}, {first, second}});
}

}  // namespace polykern
