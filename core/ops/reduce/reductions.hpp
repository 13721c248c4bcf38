// What the reductions and the running sums share.
#pragma once

#include <polykern/tensor.hpp>

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/ops/common/shapes.hpp"

namespace polykern::core::ops {

/// Whether a sum of so many integers of this type might not fit 64 bits.
bool may_overflow(DType dtype, std::int64_t count);

/// Waits for flags that say where a result of this type overflowed, and throws `InvalidError` if one is set.
void require_no_overflow(std::string_view operation, const Tensor& flags, DType result);

/// Refuses an axis without elements.
Along along_elements(std::string_view operation, const Tensor& tensor, std::optional<int> axis);

}  // namespace polykern::core::ops
