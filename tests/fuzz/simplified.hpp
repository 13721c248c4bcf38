// Takes a kernel that a reader accepted further, since the passes and the interpreter check nothing themselves.
#pragma once

#include "ir/kernel.hpp"

namespace polykern::fuzz {

/// Simplifies a verified kernel, and requires the same results before and after on a few small inputs.
void check_simplified(ir::Kernel kernel);

}  // namespace polykern::fuzz
