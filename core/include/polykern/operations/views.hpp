// Parts of a tensor, and other orders of its elements, without a copy.
//
// A view is a value, like `Tensor::clone`: later writes to its source do not show in it, nor do writes to it show in
// the source. Only borrowed memory is copied for that. A view of an image is an image while it has whole pixels.
#pragma once

#include <polykern/argument.hpp>
#include <polykern/detail/api.hpp>
#include <polykern/integer_list.hpp>
#include <polykern/shape.hpp>
#include <polykern/tensor.hpp>

#include <cstdint>
#include <optional>
#include <vector>

namespace polykern {

/// Python's `start:stop:step` on one axis. A negative bound counts from the end, and one beyond an end is that end.
struct Slice {
  std::optional<std::int64_t> start{};
  std::optional<std::int64_t> stop{};
  std::int64_t step = 1;
};

/// A part of each of the first axes, and all of the others.
[[nodiscard]] POLYKERN_API Tensor slice(const Tensor& tensor, const std::vector<Slice>& slices);

/// The axes in reverse order.
[[nodiscard]] POLYKERN_API Tensor transpose(const Tensor& tensor);
/// The last two axes swapped, which transposes each matrix of a stack.
[[nodiscard]] POLYKERN_API Tensor matrix_transpose(const Tensor& tensor);
/// The result's axis i is the tensor's `axes[i]`.
[[nodiscard]] POLYKERN_API Tensor permute_dims(const Tensor& tensor, const IntegerList& axes);
/// The same.
[[nodiscard]] inline Tensor transpose(const Tensor& tensor, const IntegerList& axes) {
  return permute_dims(tensor, axes);
}

/// The elements repeated along each axis of length 1, and along new first axes.
[[nodiscard]] POLYKERN_API Tensor broadcast_to(const Tensor& tensor, const Shape& shape);

/// The elements in reverse order along some axes.
[[nodiscard]] POLYKERN_API Tensor flip(const Tensor& tensor, const IntegerList& axes);
/// The same, along all.
[[nodiscard]] POLYKERN_API Tensor flip(const Tensor& tensor);

/// Without some axes, which must have length 1.
[[nodiscard]] POLYKERN_API Tensor squeeze(const Tensor& tensor, const IntegerList& axes);
/// Without any axis of length 1.
[[nodiscard]] POLYKERN_API Tensor squeeze(const Tensor& tensor);
/// With new axes of length 1, at these places in the result.
[[nodiscard]] POLYKERN_API Tensor expand_dims(const Tensor& tensor, const IntegerList& axes = 0);

/// The same tensor with another shape of as many elements, in which one size may be left to work out as -1. This is no
/// value of its own: a write shows through both.
[[nodiscard]] POLYKERN_API Tensor reshape(const Tensor& tensor, const IntegerList& sizes);

/// A copy in memory of its own, so that a view need not keep all of its source alive.
[[nodiscard]] POLYKERN_API Tensor contiguous(const Tensor& tensor);

/// NumPy's `tensor[slices] = value`, which every handle to the tensor then shows. The value is a number, or a tensor
/// that is broadcast to the part and converted as by `astype`. If it does not fit the tensor's type, nothing is
/// written.
POLYKERN_API void assign(const Tensor& tensor, const std::vector<Slice>& slices, const Argument& value);

}  // namespace polykern
