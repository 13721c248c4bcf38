// Removes blocks, and jumps that leave more than the innermost loop: no shading language has them. What a jump would
// skip moves into the other arm of its branch or, where that is not possible, behind a flag.
//
//   block @0 {
//     if %c { A; break @0 }       =>      if %c { A } else { B }
//     B
//   }
#pragma once

#include "ir/kernel.hpp"

namespace polykern::ir {

Kernel structure_exits(const Kernel& kernel);

}  // namespace polykern::ir
