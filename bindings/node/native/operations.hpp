// The library's operations, by name. weblas/ is made of them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "bindings/node/native/runnable.hpp"

namespace polykern::node {

/// `sizes` are the whole numbers that the result's shape depends on, such as a stride. All operands are matrices or
/// numbers, and come with each call.
Runnable operation(const std::string& name, const std::vector<std::uint32_t>& sizes);

}  // namespace polykern::node
