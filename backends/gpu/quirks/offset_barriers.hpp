// Optimisation barriers that keep a driver from seeing a constant offset into a buffer, unless it is a small literal in
// range. NVIDIA's GL compiler takes such an offset for the array's size: 2^24 costs it gigabytes, and one that it finds
// only later may fail the shader.
//
//   %1 = fetch in0, 16777216, true      =>      %1 = fetch in0, (add %zero, 16777216), true
#pragma once

#include "ir/kernel.hpp"

namespace polykern::gpu {

/// For a scheduled kernel with flat accesses. If the zero is needed, it is an i32 scalar after the kernel's own, which
/// must be given 0.
ir::Kernel add_offset_barriers(const ir::Kernel& kernel);

}  // namespace polykern::gpu
