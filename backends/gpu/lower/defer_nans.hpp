// Takes the test for NaN out of a running minimum or maximum. A sum of magnitudes is NaN just if a term is, and it
// costs one addition an iteration, where the test costs a comparison and a choice, which GPUs do at half the rate.
//
//   for %k {                                 store $1, (abs (load $0))
//     store $0, (min (load $0), %a)    =>    for %k { store $0, (min (load $0), %a) ignoring NaN;  $1 += abs %a }
//   }                                        store $0, (select (ne $1, $1), $1, $0)
#pragma once

#include "ir/kernel.hpp"

namespace polykern::gpu {

/// For a target whose own `min` and `max` order the zeros.
ir::Kernel defer_nans(const ir::Kernel& kernel);

}  // namespace polykern::gpu
