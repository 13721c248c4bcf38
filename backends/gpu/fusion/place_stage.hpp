// Moves a stage's kernel onto the axes that all the stages of a group share. A stage with one cell a row is computed by
// all the lanes of that row, and they share its reductions, so that iteration k falls to the owner of cell k.
//
//   for %k = 0, 768 {                        for %_ = %x, 768 {
//     $0 += read in0[%x, %k]        =>         $0 += read in0[%y, %x]
//   }                                        }
//                                            join the lanes of $0
//
// A loop that starts at the cell's coordinate along the row is a row loop. Its body is later written out once for each
// of a lane's cells. Until then it stands for up to a row of iterations, so that the ranges of its sums stay true.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "backends/gpu/schedule/schedule.hpp"
#include "ir/analysis/dependence.hpp"

namespace polykern::gpu {

/// The most cells in a row that a tile spans.
inline constexpr std::int64_t kLongestRow = 1 << 16;

struct Placement {
  Extent axes{0, 1, 2};  ///< The shared axis that each of the stage's own becomes.
  /// The axis along which the rows run, if the stage has only one cell on it.
  std::optional<std::uint32_t> row_axis{};

  auto operator<=>(const Placement&) const = default;
};

/// The result's grid has the length of its longest row loop on `row_axis`. Loops of a modest, fixed length are written
/// out, so that their reads have constant offsets.
ir::Kernel place_stage(const ir::Kernel& kernel, const Placement& placement, const Schedule& shape = {},
                       const DeviceModel& device = {});

/// Whether an instruction of a placed kernel is a loop whose body runs once for each cell of the row.
bool is_row_loop(const ir::Dependence& kernel, const Placement& placement, const ir::Instruction& instruction);

}  // namespace polykern::gpu
