// Lets any backend notice an index out of range.
#pragma once

#include "ir/kernel.hpp"

namespace polykern::ir {

/// Spells out `Kernel::report_out_of_range`, which only the interpreter heeds: an access out of range fails the call,
/// as a loop past its limit does. A backend cannot say where that was, but the interpreter then can.
///
///     v = read a[i]    ->    failed |= i < 0 || length <= i
///                            v = read a[i]
///                            ...
///                            if (failed) fail
Kernel check_bounds(const Kernel& kernel);

}  // namespace polykern::ir
