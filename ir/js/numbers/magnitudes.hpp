// Estimates how large the numbers get of which intervals know nothing: those that may be fractions, or were rounded.
//
// Each such number is given a shadow that is always whole, and the range analysis bounds the shadows, sums over loops
// included.
//
//   %2 = div %0, %1              %2 = div %0, %1        %4 = ceil %2
//   %3 = mul %2, %0      =>      %3 = mul %2, %0        %5 = mul %4, %0
#pragma once

#include <vector>

#include "ir/js/numbers/origins.hpp"

namespace polykern::ir::js {

/// For each value, its largest size on the paths where it is `kPure`. A rounded float32 counts as 2^23 at most: from
/// there on it has no fraction to round. Of the origins, only `kPure` and `kRounded` need be known.
std::vector<double> pure_magnitudes(const Kernel& draft, const Ranges& ranges, const Origins& origins);

}  // namespace polykern::ir::js
