// Writes out the exact float `rem` without taking floats apart, which would make it hundreds of instructions here.
// A constant divisor of few bits needs no loop, and a whole one mostly leaves it at once. Any other is doubled up to
// the dividend, and subtracted on the way back down.
//
//                                store $0, (%0 - floor (%0 / %1) * %1, if that is exact; else %0)
//   %2 = rem %0, %1      =>      for (...) { if (lt (load $0), %1) break; ... }
//                                %2 = load $0
#pragma once

#include "ir/kernel.hpp"

namespace polykern::gles2::texels {

/// Its quotient is only an estimate, so it need not be refined.
ir::Kernel subtract_for_remainder(const ir::Kernel& kernel);

}  // namespace polykern::gles2::texels
