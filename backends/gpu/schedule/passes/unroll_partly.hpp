// Writes out several iterations of each innermost counted loop together, so that their reads overlap and can be joined.
//
//   for %k = 0, 9 { A(%k) }      =>      for %t = 0, 4 { A(2 %t); A(2 %t + 1) }
//                                        A(8)
#pragma once

#include <cstdint>

#include "ir/kernel.hpp"

namespace polykern::gpu {

/// A loop with a long body gets a lower factor.
ir::Kernel unroll_partly(const ir::Kernel& kernel, std::uint32_t factor);

}  // namespace polykern::gpu
