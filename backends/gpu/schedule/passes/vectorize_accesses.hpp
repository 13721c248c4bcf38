// Vectorises accesses: those to neighbouring elements become one wide access, where they are provably aligned. It also
// drops repeated reads.
//
//   %1 = fetch in0, (mul %0, 2), true                   %3 = fetch_wide 2 in0, (mul %0, 2), true
//   %2 = fetch in0, (add (mul %0, 2), 1), true    =>    %1 = part %3.0;  %2 = part %3.1
#pragma once

#include "ir/kernel.hpp"

namespace polykern::gpu {

/// For a scheduled kernel with flat i32 accesses. A wide access moves 4 to 16 bytes: one word of 8- or 16-bit elements,
/// and always four of a shared slot. Inputs and outputs are widened only if `buffers_too`.
ir::Kernel vectorize_accesses(const ir::Kernel& kernel, bool buffers_too);

}  // namespace polykern::gpu
