// The axes of a reduction, as the steps that take them away.
#pragma once

#include <polykern/operations/reductions.hpp>

#include <bitset>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/ops/common/shapes.hpp"

namespace polykern::core::ops {

using AxisSet = std::bitset<Shape::kMaxRank>;

struct ReducedShape {
  /// Refuses an axis that the shape lacks, or that is given twice.
  ReducedShape(std::string_view operation, const Shape& shape, const ReducedAxes& axes, bool keep);

  AxisSet reduced;
  /// One for each run of neighbouring axes, from the innermost, and at least one. Their `rest` is not set.
  std::vector<Along> steps;
  std::int64_t length = 1;  ///< The elements that go into each result.
  Shape result;
};

}  // namespace polykern::core::ops
