// Where a cell's 8- or 16-bit components fill whole 32-bit words, as a pixel's do, makes the output one of such words,
// lowest byte first. The bytes in memory stay the same, and no two cells write to one word.
//
//   emit 0.0, %0      =>      emit 0.0, (bit_or (bit_and %0, 65535), (shl (bit_and %1, 65535), 16))
//   emit 0.1, %1
#pragma once

#include "ir/kernel.hpp"

namespace polykern::gpu {

ir::Kernel pack_outputs(const ir::Kernel& kernel);

}  // namespace polykern::gpu
