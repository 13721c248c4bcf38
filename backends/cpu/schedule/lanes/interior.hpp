// Loop partitioning for reads near a border: finds the stretch of each row in which they need no check.
#pragma once

#include <optional>

#include "ir/kernel.hpp"

namespace polykern::cpu {

struct RowInterior {
  ir::Kernel cells{};  ///< The same kernel, for the cells of that stretch alone.
  /// Emits the first x of the stretch and then its end. It only computes, from y, z, sizes and scalars.
  ir::Kernel bounds{};
};

/// Nothing, if no check can be spared.
std::optional<RowInterior> find_interior(const ir::Kernel& kernel);

}  // namespace polykern::cpu
