// Gives the numbers of a draft in double precision their machine types. Each is exactly JavaScript's f64. Where the
// ranges prove that 32-bit integers give the same, as for indices, counters and hashes, those are used too.
//
//   %2 = add number %0, %1      =>      %2 = add f64 %0, %1
//                                       %3 = add i32 (low bits of %0), (low bits of %1)
#pragma once

#include "ir/kernel.hpp"

namespace polykern::ir::js {

/// The draft's slots are promoted. The forms that nothing uses are left as dead code.
Kernel hold_in_doubles(const Kernel& draft);

}  // namespace polykern::ir::js
