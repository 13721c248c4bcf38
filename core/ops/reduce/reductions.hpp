// What the reductions and the running sums share.
#pragma once

#include <polykern/tensor.hpp>

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/ops/reduce/fold_rule.hpp"
#include "core/ops/reduce/reduced_shape.hpp"

namespace polykern::core::ops {

/// The fold's last part, over the `divisor` if there is one.
Tensor reduced(Fold how, const Tensor& tensor, ReducedShape shape, std::optional<double> divisor = {});

/// Whether a sum of so many integers of this type might not fit 64 bits.
bool may_overflow(DType dtype, std::int64_t count);

/// Waits for flags that say where a result of this type overflowed, and throws `InvalidError` if one is set.
void require_no_overflow(std::string_view operation, const Tensor& flags, DType result);

/// Refuses an axis without elements.
Along along_elements(std::string_view operation, const Tensor& tensor, std::optional<int> axis);

}  // namespace polykern::core::ops
