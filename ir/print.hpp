// The IR as text, for logs and tests.
#pragma once

#include <string>

#include "ir/kernel.hpp"

namespace polykern::ir {

std::string print(const Kernel& kernel);

}  // namespace polykern::ir
