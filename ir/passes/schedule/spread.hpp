// Lets several invocations share one cell's reductions. Each lane takes some of the loop's turns, and afterwards they
// join their results through shared memory. All else they compute alike.
//
//   for %k = 0, 800 { $0 += A(%k) }      =>      for %t = 0, 100 { $0 += A(8 %t + %lane) }
//                                                store $1[%lane], $0;  barrier;  $0 = $1[0] + ... + $1[7]
#pragma once

#include <vector>

#include "ir/kernel.hpp"
#include "ir/passes/schedule/schedule.hpp"

namespace polykern::ir {

/// The loops that `spread` shares out: those at the top of the body that only reduce.
std::vector<const Instruction*> spreadable_loops(const Kernel& kernel);

/// The result still computes one cell, for `Coarsener` to place, but with the operations of a scheduled kernel.
Kernel spread(const Kernel& kernel, const Schedule& schedule);

}  // namespace polykern::ir
