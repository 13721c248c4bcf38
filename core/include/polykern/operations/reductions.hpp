// Reductions, of all elements or along an axis, which the result then lacks.
#pragma once

#include <polykern/detail/api.hpp>
#include <polykern/kernel.hpp>
#include <polykern/tensor.hpp>

#include <optional>

namespace polykern {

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

}  // namespace polykern
