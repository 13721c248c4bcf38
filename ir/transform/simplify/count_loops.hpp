// Finds the loops that step a counter to a fixed end, and makes them counted.
//
//   loop {
//     %i = load $0
//     if (le %n, %i) { A; break }      =>      for %i = (load $0), %n step 1 { B }
//     B                                        A
//     store $0, (add %i, 1)
//   }
#pragma once

#include "ir/kernel.hpp"

namespace polykern::ir {

/// The kernel is as `promote_slots` leaves it.
Kernel count_loops(const Kernel& kernel);

}  // namespace polykern::ir
