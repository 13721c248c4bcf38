// What JavaScript can call.
#pragma once

#include <polykern/argument.hpp>
#include <polykern/tensor.hpp>

#include <functional>
#include <span>
#include <vector>

namespace polykern::node {

/// A kernel, a pipeline or an operation. It may be called on any thread, and never changes an argument.
using Runnable = std::function<std::vector<Tensor>(std::span<const Argument>)>;

}  // namespace polykern::node
