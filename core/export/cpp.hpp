// A kernel as a plain C++ function that needs only the standard library.
#pragma once

#include <string>

#include "ir/kernel.hpp"

namespace polykern::core {

/// For a simplified kernel without native functions.
std::string to_cpp(const ir::Kernel& kernel);

}  // namespace polykern::core
