// The frame for making a helper kernel out of parts of the cells' kernel. Its panels are scratch outputs.
#pragma once

#include <array>

#include "backends/cpu/schedule/tiles/tiled_kernel.hpp"
#include "ir/rewriter.hpp"

namespace polykern::cpu {

/// Copied code sees the coordinates and the grid of the cells, not the helper's own.
class HelperWriter : public ir::Rewriter {
 public:
  /// The helper's axis with the extent `columns` stands for x, and that with `rows` for y. Other coordinates are those
  /// of the band's first cell.
  HelperWriter(const TiledKernel& tiled, std::array<std::int32_t, 3> grid, std::array<Coverage, 3> extents);

 protected:
  void rewrite(const ir::Instruction& instruction) override;

  ir::Value scalar(TileScalar which) { return builder().scalar(tiled_.index_of(which)); }
  /// The helper's coordinate on the axis with this extent, or 0.
  ir::Value along(Coverage extent);

 private:
  const TiledKernel& tiled_;
  std::array<Coverage, 3> extents_;
};

/// How far a cell is from the first of its band, along x (0) or y (1).
ir::Value within_band(ir::Builder& builder, const TiledKernel& tiled, std::uint32_t axis);

}  // namespace polykern::cpu
