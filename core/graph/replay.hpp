// Runs a pipeline's plans on one call's arguments.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/graph/block.hpp"

namespace polykern::core {

/// Gives the graph's block for the device that the route now starts with.
using BlockForRoute = std::function<const Block&()>;

/// Adds the number of kernels and operations that it runs to `launches`. A graph without calls has no route.
std::vector<Tensor> replay(const Graph& graph, std::span<const Argument> arguments, const Shifts& shifts, Route* route,
                           const BlockForRoute& block_for_route, std::size_t& launches);

/// Reads a loop's condition.
bool is_true(const Tensor& condition);

}  // namespace polykern::core
