// Lets several invocations share one cell's reductions. Each lane takes some of the loop's iterations, and afterwards
// they join their results through shared memory. All else they compute alike.
//
//   for %k = 0, 800 { $0 += A(%k) }      =>      for %t = 0, 100 { $0 += A(8 %t + %lane) }
//                                                store $1[%lane], $0;  barrier;  $0 = $1[0] + ... + $1[7]
#pragma once

#include "backends/gpu/schedule/schedule.hpp"
#include "ir/kernel.hpp"

namespace polykern::gpu {

/// The result still computes one cell, for `Coarsener` to place, but with the operations of a scheduled kernel.
ir::Kernel cross_thread_reduction(const ir::Kernel& kernel, const Schedule& schedule);

}  // namespace polykern::gpu
