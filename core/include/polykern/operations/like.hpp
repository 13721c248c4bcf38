// New tensors with the shape and the `Device` of another, and its type unless one is given. `Device` makes the rest.
#pragma once

#include <polykern/detail/api.hpp>
#include <polykern/number_list.hpp>
#include <polykern/shape.hpp>
#include <polykern/tensor.hpp>

#include <optional>

namespace polykern {

/// Every element is 0.
[[nodiscard]] POLYKERN_API Tensor zeros_like(const Tensor& tensor, std::optional<DType> dtype = {});
/// Every element is 1.
[[nodiscard]] POLYKERN_API Tensor ones_like(const Tensor& tensor, std::optional<DType> dtype = {});
/// Every element is `value`, which the type must hold.
[[nodiscard]] POLYKERN_API Tensor full_like(const Tensor& tensor, TypedNumber value, std::optional<DType> dtype = {});

}  // namespace polykern
