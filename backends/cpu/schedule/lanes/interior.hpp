// Loop partitioning for reads near a border: finds the stretch of each row in which they need no check.
#pragma once

#include <cstdint>
#include <optional>

#include "ir/kernel.hpp"

namespace polykern::cpu {

struct RowInterior {
  ir::Kernel cells{};  ///< The same kernel, for the cells of that stretch alone.
  /// Emits the first x of the stretch and then its end. It only computes, from y, z, sizes and scalars.
  ir::Kernel bounds{};
};

/// Nothing, if no check can be spared in steps of so many cells.
std::optional<RowInterior> find_interior(const ir::Kernel& kernel, std::int32_t step);

}  // namespace polykern::cpu
