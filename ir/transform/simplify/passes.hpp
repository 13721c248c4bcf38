// The passes that simplify.cpp runs.
// Each is explained at the top of its own file.
#pragma once

#include "ir/kernel.hpp"

namespace polykern::ir {

Kernel split_arrays(const Kernel& kernel);
Kernel promote_slots(const Kernel& kernel);
Kernel structure_exits(const Kernel& kernel);

/// The kernel is as `promote_slots` leaves it.
Kernel count_loops(const Kernel& kernel);
Kernel end_stuck_loops(const Kernel& kernel);
Kernel merge_partial_sums(const Kernel& kernel);
Kernel unroll(const Kernel& kernel);
Kernel use_ranges(const Kernel& kernel);

/// It comes after `promote_slots`, so that the ranges know a loop's counter.
Kernel narrow_integers(const Kernel& kernel);
Kernel branches_to_selects(const Kernel& kernel);
Kernel hoist(const Kernel& kernel);
Kernel remove_dead(const Kernel& kernel);

}  // namespace polykern::ir
