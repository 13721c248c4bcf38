// Loop partitioning: finds the stretch of each row that is clear of the borders, and a simpler kernel for it.
#pragma once

#include <optional>

#include "ir/kernel.hpp"

namespace polykern::cpu {

struct RowInterior {
  ir::Kernel cells{};  ///< The same kernel, for the cells of that stretch alone.
  /// Emits the first x of the stretch and then its end. It only computes, from y, z, sizes and scalars.
  ir::Kernel bounds{};
};

/// Nothing, if no check, clamp or test can be spared. With short rows, most have an interior from end to end.
std::optional<RowInterior> find_interior(const ir::Kernel& kernel, bool has_short_rows);

}  // namespace polykern::cpu
