// Two stable sorts of a matrix's rows, with NaN last and -0 equal to 0.
#pragma once

#include <cstdint>

#include "core/ops/common/runner.hpp"

namespace polykern::core::ops {

enum class SortResult : std::uint8_t { elements, indices };

/// Merges runs of 1, 2, 4 and so on. Each cell finds its own element, so it needs no scatter and runs anywhere.
Tensor merge_sort(const RoutineRunner& run, const Tensor& rows, SortResult wanted);

/// Distributes the elements by one digit after another, the lowest first. It needs groups.
Tensor radix_sort(const RoutineRunner& run, const Tensor& rows, SortResult wanted);

}  // namespace polykern::core::ops
