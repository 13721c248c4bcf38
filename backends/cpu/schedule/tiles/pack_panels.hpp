// Packing: moves values that come from inputs into a panel, where a helper lays them out in the order in which the
// cells want them. Conversions, bounds checks and whatever else a value needs are then done once for all the cells that
// share it.
//
//                                   helper, cell (%i, %j):   emit (read in1[%x0 + %i, %chunk_begin + %j])
//   for %k {                        for %k {
//     %b = read in1[%x, %k]   =>      %b = read panel[%k - %chunk_begin, %x - %x0]
#pragma once

#include <vector>

#include "backends/cpu/schedule/tiles/tiled_kernel.hpp"

namespace polykern::cpu {

/// Values that follow from the launch, the cell and at most one loop's counter, through no slot.
struct PanelValues {
  std::vector<ir::Value> values{};
  ir::Value counter{};
};

/// The values in the leading loop that cells share along `axis` (0 or 1), and that follow the other of the two axes and
/// the counter. Of a chain, only the last. None, if all are plain reads along the loop, which are best left in place.
PanelValues shared_in_loop(const ir::Kernel& kernel, std::uint32_t axis);

/// The transposed reads that a panel could hold.
PanelValues transposable_reads(const ir::Kernel& kernel);

/// The reads that stride along x in a short loop with constant bounds, and that a loop around it repeats.
PanelValues reread_rows(const ir::Kernel& kernel, std::int64_t most_iterations);

/// `across` and `down` are the panel's axes: the values follow nothing else that changes within a band. For
/// `iterations`, the loop has been through `strip_mine`, and a chunk fits the tile's shape. `whole` is all the
/// iterations between constants.
TiledKernel pack_panels(TiledKernel tiled, const PanelValues& packed, Coverage across, Coverage down);

}  // namespace polykern::cpu
