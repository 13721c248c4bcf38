// For a target that cannot count leading zeros, as ESSL 3.00: a binary search.
//
//   %1 = clz %0      =>      %2 = select (eq (shr %0, 16), 0), 16, 0
//                            %3 = shl %0, %2      ... and so on with 8, 4, 2 and 1
#pragma once

#include "ir/kernel.hpp"

namespace polykern::gl {

ir::Kernel expand_clz(const ir::Kernel& kernel);

}  // namespace polykern::gl
