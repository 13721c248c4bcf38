// Forwards stored values to their loads. Variables remain only where paths join: after a branch, and at the top and the
// end of a loop. Each such place gets a slot of its own, stored to on every way in and loaded once.
//
//   store $0, %a
//   if %c { store $0, %b }       =>      if %c { store $1, %b } else { store $1, %a }
//   %d = load $0                         %d = load $1
//   %e = add %d, (load $0)               %e = add %d, %d
#pragma once

#include "ir/kernel.hpp"

namespace polykern::ir {

Kernel promote_slots(const Kernel& kernel);

}  // namespace polykern::ir
