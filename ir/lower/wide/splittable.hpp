// Whether a kernel keeps its meaning when each of its 64-bit values is two words.
#pragma once

#include "ir/kernel.hpp"

namespace polykern::ir {

/// It does if it computes nothing in f64, and if the two words of an element may change at different times.
bool is_splittable(const Kernel& kernel);

}  // namespace polykern::ir
