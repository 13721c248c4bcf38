// One scheduled kernel for a group of stages. They all run on the same padded tile, and an invocation owns the same
// cells in each. What lies beyond the tile is unknown, so meaningless values creep inward from its edge, by a stage's
// reach at a time. The halo is wide enough that they never come to the inner cells.
#pragma once

#include "backends/gpu/fusion/padded_tile.hpp"
#include "backends/gpu/lower/legalize.hpp"

namespace polykern::gpu {

/// The result has the program's inputs, scalars and outputs, and its last stage's grid. Its arithmetic is legal.
ir::Kernel fuse_in_tiles(const Space& space, const TileChoice& choice, const DeviceModel& device,
                         Arithmetic arithmetic);

}  // namespace polykern::gpu
