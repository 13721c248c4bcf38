// Gives the loops that a whole row of cells would run alike, or a whole column, a launch of their own that runs them
// once.
//
//   for %k { $0 += read in0[%y, %k] }           =>      for %k { $0 += read in0[%y, %k] };  emit $0      (x is 0)
//   emit (div (read in0[%y, %x]), $0)                   ---
//                                                       emit (div (read in0[%y, %x]), (read scratch[%z, %y, 0]))
#pragma once

#include <array>
#include <optional>

#include "ir/kernel.hpp"

namespace polykern::gpu {

/// Two cell kernels, if there is such a loop. The first's outputs are further inputs of the second.
std::optional<std::array<ir::Kernel, 2>> share_loops(const ir::Kernel& kernel);

}  // namespace polykern::gpu
