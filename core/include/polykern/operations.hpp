// Ready-made operations on tensors: those of weblas, and those that a whole array needs.
//
// Each runs on the `Device` that its first tensor came from, as a kernel would, and gives a new tensor. A mistake in
// the shapes or the options throws `InvalidError`. An axis counts from the outermost, or if negative from the
// innermost. Empty tensors, NaN and ties behave as in NumPy.
#pragma once

#include <polykern/argument.hpp>
#include <polykern/detail/api.hpp>
#include <polykern/kernel.hpp>
#include <polykern/shape.hpp>
#include <polykern/tensor.hpp>

#include <cstdint>
#include <optional>
#include <utility>

namespace polykern {

// Arithmetic. An `Argument` is a number, or a tensor that NumPy would broadcast to the result's shape. The result is
// f64 if any tensor is, and otherwise f32. If all operands are whole, `gemm`, `axpy` and `affine` are exact: they give
// the first of f32, i32 and i64 that holds every possible answer, and throw `InvalidError` if an answer leaves i64.

/// Which operands of `gemm` are stored as their transposes.
struct GemmOptions {
  bool transpose_a = false;
  bool transpose_b = false;
};

/// The matrix product alpha A B.
[[nodiscard]] POLYKERN_API Tensor gemm(const Argument& alpha, const Tensor& a, const Tensor& b,
                                       const GemmOptions& options = {});
/// alpha A B + beta C, where C may be a matrix, or a row that is added to every row.
[[nodiscard]] POLYKERN_API Tensor gemm(const Argument& alpha, const Tensor& a, const Tensor& b, const Argument& beta,
                                       const Argument& c, const GemmOptions& options = {});
/// a x + y.
[[nodiscard]] POLYKERN_API Tensor axpy(const Argument& a, const Tensor& x, const Argument& y);
/// a x + b.
[[nodiscard]] POLYKERN_API Tensor affine(const Argument& a, const Tensor& x, const Argument& b);
/// (x - mean) / deviation. It subtracts before it rounds. For integers of 32 bits or more, whose `mean` is f64, it
/// gives f64 only if the deviation is.
[[nodiscard]] POLYKERN_API Tensor standardize(const Tensor& x, const Argument& mean, const Argument& deviation);
/// min(max(x, low), high), where either bound may be left out as `{}`. Integers between whole bounds stay exact, in
/// their own type if that has 32 bits or more and holds the bounds.
[[nodiscard]] POLYKERN_API Tensor clamp(const Tensor& x, const std::optional<Argument>& low,
                                        const std::optional<Argument>& high = {});

// Windows over `{rows, columns, channels}`, or `{rows, columns}` for one channel. These and all that only move elements
// keep their type.

/// The square windows of `max_pool`.
struct PoolOptions {
  /// The length of a side.
  std::int64_t size = 2;
  /// From one window to the next. Left empty, it is `size`.
  std::optional<std::int64_t> stride{};
};

/// The greatest of each window, channel by channel. A side of N becomes floor((N - size) / stride) + 1.
[[nodiscard]] POLYKERN_API Tensor max_pool(const Tensor& image, const PoolOptions& options = {});

/// The square patches of `im2col`.
struct PatchOptions {
  /// The length of a side.
  std::int64_t size = 3;
  /// From one patch to the next.
  std::int64_t stride = 1;
  /// The zeros around each side.
  std::int64_t margin = 0;
};

/// A matrix with one patch a row, in the order row, column, channel. A side of N has
/// ceil((N + 2 margin - size) / stride) + 1 patches, and the last is filled up with zeros.
[[nodiscard]] POLYKERN_API Tensor im2col(const Tensor& image, const PatchOptions& options = {});

// Layout.

/// The same storage with another shape of as many elements. Nothing is copied, and a write shows through both.
[[nodiscard]] POLYKERN_API Tensor reshape(const Tensor& tensor, const Shape& shape);
/// A matrix's rows as columns.
[[nodiscard]] POLYKERN_API Tensor transpose(const Tensor& matrix);

/// A part of a matrix: where it starts, and its size. A size that is left empty reaches to the end.
struct Window {
  std::int64_t row = 0;
  std::int64_t column = 0;
  std::optional<std::int64_t> rows{};
  std::optional<std::int64_t> columns{};
};

/// A copy of a window, which must lie within the matrix.
[[nodiscard]] POLYKERN_API Tensor submatrix(const Tensor& matrix, const Window& window);
/// Cuts a matrix into stripes of `width` columns, and deals them alternately to two matrices.
[[nodiscard]] POLYKERN_API std::pair<Tensor, Tensor> split(const Tensor& matrix, std::int64_t width);
/// The matrix that `split` would deal into these two.
[[nodiscard]] POLYKERN_API Tensor combine(const Tensor& first, const Tensor& second, std::int64_t width);

// Reductions, of all elements or along an axis, which the result then lacks.

/// A sum of f32 is within 1e-6 of the exact one, relative to the sum of magnitudes, and is the same on every run.
/// Integers give i64, or u64 if they have no sign, and throw `InvalidError` if the sum does not fit.
[[nodiscard]] POLYKERN_API Tensor sum(const Tensor& tensor, std::optional<int> axis = {});
/// f64 for f64 and for integers of 32 bits or more, and otherwise f32. It is NaN for no elements.
[[nodiscard]] POLYKERN_API Tensor mean(const Tensor& tensor, std::optional<int> axis = {});
/// The least element, or NaN if there is one. It is an error for no elements.
[[nodiscard]] POLYKERN_API Tensor min(const Tensor& tensor, std::optional<int> axis = {});
/// The greatest element, likewise.
[[nodiscard]] POLYKERN_API Tensor max(const Tensor& tensor, std::optional<int> axis = {});
/// The i32 place of the first least element, or of the first NaN. Without an axis, it counts in row-major order.
[[nodiscard]] POLYKERN_API Tensor argmin(const Tensor& tensor, std::optional<int> axis = {});
/// The place of the first greatest element, likewise.
[[nodiscard]] POLYKERN_API Tensor argmax(const Tensor& tensor, std::optional<int> axis = {});
/// Joins the elements with a kernel of two numbers, such as `(a, b) => a * b`. It must be associative, and need not be
/// commutative. Integers keep their type, with 32 bits at least, if that holds whatever the function gives, and
/// otherwise become f64. A lambda's result has the type of its parameters. It is an error for no elements.
[[nodiscard]] POLYKERN_API Tensor reduce(const Tensor& tensor, const Kernel& function, std::optional<int> axis = {});

// Whole arrays.

/// What `scan` adds up.
struct ScanOptions {
  /// Leaves each element out of its own sum, so that the first is 0.
  bool exclusive = false;
  /// Left empty, the tensor is taken, and given back, as one row.
  std::optional<int> axis{};
};

/// Running sums, of the type that `sum` gives and with its error for integers.
[[nodiscard]] POLYKERN_API Tensor scan(const Tensor& tensor, const ScanOptions& options = {});
/// In rising order along an axis, with NaN last.
[[nodiscard]] POLYKERN_API Tensor sort(const Tensor& tensor, int axis = -1);
/// The i32 places that `sort` takes its elements from. Equal ones, 0 and -0 too, keep their order.
[[nodiscard]] POLYKERN_API Tensor argsort(const Tensor& tensor, int axis = -1);
/// NumPy's `tensor[mask != 0]`: the mask has the tensor's shape, or that of its first axes to pick whole rows. The call
/// waits for the count, so a pipeline cannot hold it.
[[nodiscard]] POLYKERN_API Tensor compact(const Tensor& tensor, const Tensor& mask);

/// The equal bins of `histogram`.
struct HistogramOptions {
  /// How many there are.
  std::int64_t bins = 10;
  /// Left empty, these are the least and the greatest element, which the call waits for.
  std::optional<double> low{};
  std::optional<double> high{};
};

/// The i32 count of each bin. A bin holds its lower edge, and the last its upper one too. NaN is in none.
[[nodiscard]] POLYKERN_API Tensor histogram(const Tensor& tensor, const HistogramOptions& options = {});

}  // namespace polykern
