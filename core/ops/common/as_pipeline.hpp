// Fuses an operation that is written in terms of others, even where the program calls it outside any pipeline.
#pragma once

#include <polykern/argument.hpp>

#include <cstddef>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

namespace polykern::core::ops {

using Composite = std::function<Tensor(std::span<const Argument>)>;

/// What `function` gives for the arguments. It runs as a pipeline, which their device keeps for all later calls with
/// this key. So the key must say all that the function captures, which it does by value, and which is no handle.
/// `kept_bytes` is the size of the tables that it makes, which the pipeline keeps.
Tensor as_pipeline(std::string_view key, std::vector<Argument> arguments, const Composite& function,
                   std::size_t kept_bytes = 0);

}  // namespace polykern::core::ops
