// Which cells an invocation computes. With 2 threads, a block of 4 and runs of 2, a tile's cells along an axis go to
// the invocations 0 0 1 1 0 0 1 1: each moves a run with one wide access, and together they move whole cache lines.
#pragma once

#include <array>
#include <vector>

#include "backends/gpu/schedule/schedule.hpp"
#include "ir/transform/coarsen.hpp"
#include "ir/transform/iterations.hpp"

namespace polykern::gpu {

ir::Term invocation(ir::Builder& builder);
/// Accesses to a shared slot, by a u32 index that is in range.
ir::Value load_shared(std::uint32_t slot, ir::Term index);
void store_shared(std::uint32_t slot, ir::Term index, ir::Value value);

/// An invocation's number among those that share its cells, and the distance between their numbers in the group.
struct Lane {
  ir::Term number;
  std::uint32_t stride = 1;
};
Lane lane_of(ir::Builder& builder, const Schedule& schedule);

/// A u32 place within a tile, `start + later`, where `start` is a multiple of `alignment`.
struct TilePosition {
  ir::Term start;
  std::uint32_t alignment = 1;
  std::uint32_t later = 0;
};

/// Make it at the top of a scheduled kernel's body.
class Tiling {
 public:
  Tiling(ir::Builder& builder, const Schedule& schedule);

  /// The invocation's cells, row by row. One that lies beyond the grid stands in for a cell at the edge, unwanted.
  [[nodiscard]] std::vector<ir::Cell> cells() const;
  /// The same as they are, for a block that is known to lie within the grid.
  [[nodiscard]] std::vector<ir::Cell> unchecked_cells() const;
  /// The cell with this u32 index, which must be run only if it is wanted.
  [[nodiscard]] ir::Cell unchecked_cell(ir::Term index) const;
  /// Whether all of the block lies within the grid.
  [[nodiscard]] ir::Term block_fits() const;
  /// Whether the grid is made of whole runs.
  [[nodiscard]] bool has_whole_runs() const { return granule_ == schedule_.run; }

  /// Where the cell with this index lies in the tile.
  [[nodiscard]] TilePosition position(std::uint32_t axis, std::size_t cell) const;
  /// The coordinate of the cell at a position, or of the one that it stands in for.
  [[nodiscard]] ir::Value coordinate(std::uint32_t axis, const TilePosition& position) const;
  /// How many cells in a row stay neighbours when they are moved into the grid.
  [[nodiscard]] std::uint32_t neighbours(std::uint32_t axis) const;

 private:
  [[nodiscard]] bool overhangs(std::uint32_t axis) const;
  [[nodiscard]] ir::Term size(std::uint32_t axis) const;
  [[nodiscard]] ir::Term within_grid(std::uint32_t axis, ir::Term place) const;

  ir::Builder& builder_;
  Schedule schedule_;
  Extent granule_{};  ///< The part of a run that is within the grid or beyond it as a whole.
  std::array<ir::Term, 3> origin_{};
  std::array<ir::Term, 3> thread_{};
};

}  // namespace polykern::gpu
