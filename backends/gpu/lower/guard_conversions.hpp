// Expands `wrap`, and uses a conversion from float to integer only where the integer can hold the value.
//
//   %1 = convert u32 %0      =>      %1 = select (le 2^32, %0), 4294967295, (convert u32 (select (lt 0, %0), %0, 0))
#pragma once

#include "ir/kernel.hpp"

namespace polykern::gpu {

ir::Kernel guard_conversions(const ir::Kernel& kernel);

}  // namespace polykern::gpu
