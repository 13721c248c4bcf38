// The five axes of an output, on a grid of three: x, y, and a z into which z, w and v are folded.
#pragma once

#include <cstdint>
#include <string_view>

#include "ir/builder.hpp"

namespace polykern::ir {

/// Innermost first.
inline constexpr std::string_view kAxisNames = "xyzwv";
/// The most sizes that `Signature::folded` has.
inline constexpr std::uint32_t kMaxFolded = 2;

/// The scalars that hold the sizes of `Signature::folded`. Where one is 0, the axis is the outermost, or there is none.
/// So a kernel serves an output with fewer axes too, once its first scalars here are fixed at 0.
struct FoldedSizes {
  std::uint32_t first_scalar = 0;
  std::uint32_t count = 0;
};

/// Of this cell, as an i32. It is 0 on an axis that the output lacks.
Value coordinate(Builder& builder, FoldedSizes folded, std::uint32_t axis);
/// As an i32. It is 1 on an axis that the output lacks.
Value output_size(Builder& builder, FoldedSizes folded, std::uint32_t axis);

/// Removes an i32 scalar from a kernel, and puts a constant in its place.
Kernel with_scalar_fixed(Kernel kernel, std::uint32_t scalar, std::int32_t value);

}  // namespace polykern::ir
