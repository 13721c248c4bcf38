// Moves values that come from inputs into a panel, where a helper lays them out in the order in which the cells want
// them. Conversions, bounds checks and whatever else a value needs are then done once for all the cells that share it.
//
//                                   helper, cell (%i, %j):   emit (read in1[%x0 + %i, %first_turn + %j])
//   for %k {                        for %k {
//     %b = read in1[%x, %k]   =>      %b = read panel[%k - %first_turn, %x - %x0]
#pragma once

#include <vector>

#include "ir/passes/tiles/tiled.hpp"

namespace polykern::ir {

/// The values in the leading loop that cells share along `axis` (0 or 1), and that follow the other of the two axes and
/// the counter. Of a chain, only the last. None, if all are plain reads along the loop, which are best left in place.
std::vector<Value> shared_in_loop(const Kernel& kernel, std::uint32_t axis);

/// The reads outside loops that run through memory along y, and leap along x.
std::vector<Value> transposed_reads(const Kernel& kernel);

/// `values` are closed, and follow only z and what `across` and `down`, the panel's axes, stand for. For `turns`, the
/// loop has been through `chunk_loop`, and a chunk fits the tile's shape.
Tiled stage_values(Tiled tiled, const std::vector<Value>& values, Extent across, Extent down);

}  // namespace polykern::ir
