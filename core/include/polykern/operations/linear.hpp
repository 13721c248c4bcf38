// Products of matrices, and the arithmetic of weblas.
#pragma once

#include <polykern/argument.hpp>
#include <polykern/detail/api.hpp>
#include <polykern/tensor.hpp>

#include <optional>

namespace polykern {

// An `Argument` is a number, or a tensor that NumPy would broadcast to the result's shape. The result is
// f64 if any tensor is, and otherwise f32. If all operands are whole, `gemm`, `axpy` and `affine` are exact: they give
// the first of f32, i32 and i64 that holds every possible answer, and throw `InvalidError` if an answer leaves i64.

/// The matrix product, with NumPy's rules. A vector counts as a row on the left and as a column on the right, and the
/// result lacks that axis. Axes before a matrix's two are batches, which broadcast. Integers are exact as in `gemm`,
/// and give i32 if that holds every possible answer, or else i64. Booleans give booleans.
[[nodiscard]] POLYKERN_API Tensor matmul(const Tensor& a, const Tensor& b);
/// The sum of products along the last axis of both, with the types of `matmul`. The other axes broadcast. For two
/// matrices it so pairs their rows, as NumPy's `vecdot` does, where NumPy's `dot` would be `matmul`.
[[nodiscard]] POLYKERN_API Tensor dot(const Tensor& a, const Tensor& b);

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

}  // namespace polykern
