// Runs a pipeline's plans on one call's arguments.
#pragma once

#include <span>
#include <vector>

#include "core/graph/block.hpp"

namespace polykern::core {

/// Adds the number of kernels and operations that it runs to `launches`.
std::vector<Tensor> replay(const Graph& graph, const Block& block, std::span<const Argument> arguments,
                           std::size_t& launches);

/// Reads a loop's condition.
bool is_true(const Tensor& condition);

}  // namespace polykern::core
