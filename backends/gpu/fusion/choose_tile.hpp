// Picks the tile for a group of stages, and decides whether they gain by sharing one.
#pragma once

#include <optional>

#include "backends/gpu/fusion/padded_tile.hpp"

namespace polykern::gpu {

/// Declines stages that fit no tile, or that are faster apart or as two groups. A `forced` shape, and the program's
/// `shuffle`, take them whatever they cost.
TileChoice choose_tile(const Space& space, const std::optional<Schedule>& forced, const DeviceModel& device);

}  // namespace polykern::gpu
