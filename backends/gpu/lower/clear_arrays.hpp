// For a target whose arrays start undefined: stores the zeros that they are meant to start with.
//
//   $0: f32[100]      =>      for %0 in 0 .. 100: store $0[%0!], 0.0
#pragma once

#include "ir/kernel.hpp"

namespace polykern::gpu {

ir::Kernel clear_arrays(const ir::Kernel& kernel);

}  // namespace polykern::gpu
