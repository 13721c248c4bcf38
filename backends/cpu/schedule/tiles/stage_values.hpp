// Moves values that come from inputs into a panel, where a helper lays them out in the order in which the cells want
// them. Conversions, bounds checks and whatever else a value needs are then done once for all the cells that share it.
//
//                                   helper, cell (%i, %j):   emit (read in1[%x0 + %i, %first_turn + %j])
//   for %k {                        for %k {
//     %b = read in1[%x, %k]   =>      %b = read panel[%k - %first_turn, %x - %x0]
#pragma once

#include <vector>

#include "backends/cpu/schedule/tiles/tiled.hpp"

namespace polykern::cpu {

/// Values that follow from the launch, the cell and at most one loop's counter, through no slot.
struct Staged {
  std::vector<ir::Value> values{};
  ir::Value counter{};
};

/// The values in the leading loop that cells share along `axis` (0 or 1), and that follow the other of the two axes and
/// the counter. Of a chain, only the last. None, if all are plain reads along the loop, which are best left in place.
Staged shared_in_loop(const ir::Kernel& kernel, std::uint32_t axis);

/// The reads outside loops that run through memory along y, and leap along x.
Staged transposed_reads(const ir::Kernel& kernel);

/// The reads that leap along x in a short loop with constant bounds, and that each turn of a loop around it repeats.
Staged reread_rows(const ir::Kernel& kernel, std::int64_t most_turns);

/// `across` and `down` are the panel's axes: the values follow nothing else that changes within a band. For `turns`,
/// the loop has been through `chunk_loop`, and a chunk fits the tile's shape. `whole` is all the turns between
/// constants.
Tiled stage_values(Tiled tiled, const Staged& staged, Coverage across, Coverage down);

}  // namespace polykern::cpu
