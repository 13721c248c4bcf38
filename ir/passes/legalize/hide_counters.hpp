// Keeps a driver from working out a loop's length from its two ends, by adding to the start a zero that it cannot know.
// NVIDIA 580's GL drops a negation when it does that, and so gives `for (j = -r; j < r + 1; j++)` a single turn.
//
//   %3 = for @0 %1, %2 step 1 {      =>      %3 = for @0 (add %1, %zero), %2 step 1 {
#pragma once

#include "ir/kernel.hpp"

namespace polykern::ir {

/// A loop with a `break` may count in any integer variable, so those get the zero too. If any is needed, it is an i32
/// scalar after the kernel's own, which must be given 0.
Kernel hide_counters(const Kernel& kernel);

}  // namespace polykern::ir
