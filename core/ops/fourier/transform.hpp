// The complex transform itself, as a chain of stages that a backend can keep on its chip.
#pragma once

#include <polykern/tensor.hpp>

#include <cstddef>
#include <cstdint>

namespace polykern::core::ops {

/// The sums over j of rows[j] exp(sign 2 pi i j k / length), for f32 or f64 of shape [outer, length, inner, 2].
Tensor transform_rows(const Tensor& rows, int sign);

/// About how many numbers the tables for that have.
std::size_t table_size(std::int64_t length);

}  // namespace polykern::core::ops
