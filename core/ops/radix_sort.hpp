// A stable sort of a matrix's rows, with NaN last and -0 equal to 0.
#pragma once

#include <cstdint>

#include "core/ops/common/runner.hpp"

namespace polykern::core::ops {

enum class SortResult : std::uint8_t { elements, indices };

/// Distributes the elements by one digit after another, the lowest first. It needs groups.
Tensor radix_sort(const RoutineRunner& run, const Tensor& rows, SortResult wanted);

}  // namespace polykern::core::ops
