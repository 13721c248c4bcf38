// Joins a graph's calls into fewer kernels.
#pragma once

#include <cstdint>
#include <map>
#include <tuple>

#include "core/graph/graph.hpp"

namespace polykern::core {

/// The kernels that fusing has made, by their device, their IR, the rank of their cells, whether they draw and whether
/// their f64 only keeps whole numbers exact. A pipeline keeps them, so that a new recording compiles only what is new
/// in it.
using FusedKernels = std::map<std::tuple<const DeviceState*, std::vector<std::uint8_t>, std::size_t, bool, bool>,
                              std::shared_ptr<Dispatcher>>;

/// A call is taken into the next one that uses its result, if nothing else does and `ir::fusing_pays`.
Graph fuse_calls(Graph graph, FusedKernels& kernels);

}  // namespace polykern::core
