// Mesa 22's software drivers go on computing a loop's values for lanes that have left it, and protect only what their
// optimiser keeps as a variable. A result that is the same value at every exit is not kept so, and ends up as that of
// the lane that looped longest. So each loop gets one more exit, before all else, which is never taken. A counted loop
// has its own test there.
//
//   loop @0 { A }      =>      loop @0 { if (eq %zero, 1) break @0; A }
#pragma once

#include "ir/kernel.hpp"

namespace polykern::gpu {

/// If the zero is needed, it is an i32 scalar after the kernel's own, which must be given 0.
ir::Kernel add_idle_exits(const ir::Kernel& kernel);

}  // namespace polykern::gpu
