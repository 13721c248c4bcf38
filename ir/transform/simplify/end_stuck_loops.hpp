// Makes a call fail, rather than hang, in a loop that cannot end after its first iteration: nothing that its exits
// depend on changes in it, or ranges show that they are never taken. Compilers take such a loop for undefined.
//
//   loop {                               loop {
//     if (n <= i) break                    if (n <= i) break
//     sum += a[i]               =>         sum += a[i]
//   }                                      fail endless_loop, and leave the cell
//                                        }
#pragma once

#include "ir/kernel.hpp"

namespace polykern::ir {

Kernel end_stuck_loops(const Kernel& kernel);

}  // namespace polykern::ir
