// Mesa's software drivers give a shader one budget of iterations for all its loops. Once it is spent, every loop
// silently ends after its first iteration. So one more loop at the very end, which needs several, tells whether any
// loop was cut, whatever its shape, and costs the other loops nothing.
//
//   ...      =>      ...
//                    loop: store $0, (add (load $0), 1); if (le %count, load $0) break
//                    if (ne (load $0), %count) fail loop_cut_short
#pragma once

#include <cstdint>

#include "ir/kernel.hpp"

namespace polykern::gpu {

/// The value to give the scalar that `detect_cut_loops` adds. As a constant, it would let the driver unroll the loop.
/// Two would not do: Mesa moves the addition to the end of the iteration before, so that one already counts to two.
inline constexpr std::uint64_t kWitnessPasses = 3;

/// Adds an i32 scalar after the kernel's own, and the check.
ir::Kernel detect_cut_loops(const ir::Kernel& kernel);

}  // namespace polykern::gpu
