// Upper bounds on what one cell does, for cells that run in lockstep: both sides of a branch count, and so does the
// iteration that only finds a loop finished. They are infinite if there is a `loop`, or native code that may hold one.
#pragma once

#include "ir/kernel.hpp"

namespace polykern::ir {

/// The iterations of all loops.
double most_loop_passes(const Kernel& kernel);

double most_instructions(const Kernel& kernel);

}  // namespace polykern::ir
