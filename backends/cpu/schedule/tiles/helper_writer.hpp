// The frame for making a helper kernel out of parts of the cells' kernel.
#pragma once

#include <array>
#include <vector>

#include "backends/cpu/schedule/tiles/tiled.hpp"
#include "ir/rewriter.hpp"

namespace polykern::cpu {

/// Copied code sees the coordinates and the grid of the cells, not the helper's own.
class HelperWriter : public ir::Rewriter {
 public:
  /// The helper's axis with the extent `columns` stands for x, and that with `rows` for y. Other coordinates are those
  /// of the band's first cell.
  HelperWriter(const Tiled& tiled, std::array<std::int32_t, 3> grid, std::array<Coverage, 3> extents);

 protected:
  void rewrite(const ir::Instruction& instruction) override;

  ir::Value scalar(TileScalar which) { return builder().scalar(tiled_.index_of(which)); }
  /// The helper's coordinate on the axis with this extent, or 0.
  ir::Value along(Coverage extent);
  /// Makes the value a new output.
  void give(ir::Value value);

 private:
  const Tiled& tiled_;
  std::array<Coverage, 3> extents_;
};

/// Reads a panel at the place, known to be in range, of the helper's cell x, y, z.
ir::Value read_panel(ir::Builder& builder, std::uint32_t panel, std::array<ir::Value, 3> place);

/// How far a cell is from the first of its band, along x (0) or y (1).
ir::Value within_band(ir::Builder& builder, const Tiled& tiled, std::uint32_t axis);

}  // namespace polykern::cpu
