// Split-K: cuts a long reduction into parts that different cells run, for a grid with too few to fill the device.
//
//   for %k = 0, 800 { $0 += A(%k) }      =>      for %k = 100 %z, 100 %z + 100 { $0 += A(%k) };  emit $0
//   emit F($0)                                   ---
//                                                for %z = 0, 8 { $0 += read scratch[%z, %y, %x] };  emit F($0)
#pragma once

#include <array>
#include <cstdint>

#include "ir/kernel.hpp"

namespace polykern::ir {

/// The loop to split: the kernel's only reduction loop, if the grid is flat and the variables fit tensors. Else null.
const Instruction* splittable_loop(const Kernel& kernel);

/// Two cell kernels. The first has the parts along z. Its outputs are further inputs of the second.
std::array<Kernel, 2> split_reduction(const Kernel& kernel, const Instruction& loop, std::uint32_t parts);

}  // namespace polykern::ir
