// Bounds the variables that grow with each iteration of a loop, which intervals alone would leave unbounded.
#pragma once

#include "ir/analysis/ranges.hpp"
#include "ir/kernel.hpp"

namespace polykern::ir::js {

/// The ranges of a promoted draft, with two more facts. A sum over a loop whose iterations are bounded is bounded too.
/// And a counter, which moves by small steps for as long as the data says, has no time to move further than 2^52.
Ranges ranges_with_growth(const Kernel& draft);

}  // namespace polykern::ir::js
