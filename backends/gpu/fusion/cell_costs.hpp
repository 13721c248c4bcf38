// What one cell of a stage computes and reads, for the estimates of `TileCosts`. Work is in instructions.
#pragma once

#include <vector>

#include "backends/gpu/fusion/space.hpp"

namespace polykern::gpu {

/// The reads of one input.
struct InputReads {
  double count = 0;
  ir::Axes axes = 0;  ///< Those along which they differ between cells.
  Link link{};
};

struct CellCosts {
  double work = 0;
  double row_work = 0;  ///< Outside the row loops of a stage with one cell a row. Each lane repeats it.
  double length = 0;    ///< As written.
  /// Of reads in loops or across the rows, which the stage's own schedule would stage in shared memory.
  double unstaged_work = 0;
  double joined_words = 0;
  bool tests_borders = false;  ///< Whether it clamps or compares a coordinate.
  std::vector<InputReads> inputs{};
};

/// For any form of a placed kernel.
CellCosts cell_costs(const ir::AccessPatterns& kernel, const Placement& placement);

}  // namespace polykern::gpu
