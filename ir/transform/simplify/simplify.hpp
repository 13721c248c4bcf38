// The passes that every kernel goes through, whatever runs it.
#pragma once

#include "ir/kernel.hpp"

namespace polykern::ir {

/// Gives a kernel in `Form::structured` with the same meaning: folded, free of dead code, with counted loops as `for_`,
/// short ones unrolled, small branches as selects, and indices marked where they are provably in range.
Kernel simplify(Kernel kernel);

}  // namespace polykern::ir
