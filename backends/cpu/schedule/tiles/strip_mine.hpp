// Strip mining: runs the leading loop a chunk of iterations at a time over a whole tile, so that what a chunk reads
// stays in the cache. Between chunks the loop's variables wait in the output. The iterations keep their order, so every
// result is the same.
//
//   store $0, 0                            store $0, 0
//                                          if %resumes { store $0, (read out0[%z, %y, %x, 0]) }
//   for %k = 0, 1000 { ... }       =>      for %k = %chunk_begin, %chunk_end { ... }
//   emit out0, (sqrt (load $0))            if %finishes { store $1, (sqrt (load $0)) } else { store $1, (load $0) }
//                                          emit out0, (load $1)
#pragma once

#include "backends/cpu/schedule/tiles/tiled_kernel.hpp"

namespace polykern::cpu {

/// Whether there is a leading loop, whose bounds are the same for all cells.
bool has_common_iterations(const ir::Kernel& kernel);

/// Whether, besides, the loop runs to its end, and output 0 has room for its variables.
bool can_strip_mine(const ir::Kernel& kernel);

/// For cells that have common iterations. If the loop cannot be cut, it only takes its bounds from the scalars.
TiledKernel strip_mine(TiledKernel tiled);

}  // namespace polykern::cpu
