// Makes indices of floats cheaply, for targets on which a `bitcast` is free.
#pragma once

#include "ir/kernel.hpp"

namespace polykern::ir {

/// An index that is out of range stays so, but may become another number.
Kernel index_by_float_bits(const Kernel& kernel);

}  // namespace polykern::ir
