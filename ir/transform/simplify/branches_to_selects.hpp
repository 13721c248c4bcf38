// Computes both arms of a small branch and chooses between the results, which SIMD lanes and GPUs do faster.
//
//   if %c { store $0, %a } else { store $0, %b }      =>      store $0, (select %c, %a, %b)
#pragma once

#include "ir/kernel.hpp"

namespace polykern::ir {

Kernel branches_to_selects(const Kernel& kernel);

}  // namespace polykern::ir
