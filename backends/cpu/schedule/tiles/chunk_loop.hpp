// Runs the leading loop a chunk of turns at a time over a whole tile, so that what a chunk reads stays in the cache.
// Between chunks the loop's variables wait in the output. The turns keep their order, so every result is the same.
//
//   store $0, 0                            store $0, 0
//                                          if %resumes { store $0, (read out0[%z, %y, %x, 0]) }
//   for %k = 0, 1000 { ... }       =>      for %k = %first_turn, %end_turn { ... }
//   emit out0, (sqrt (load $0))            if %finishes { store $1, (sqrt (load $0)) } else { store $1, (load $0) }
//                                          emit out0, (load $1)
#pragma once

#include "backends/cpu/schedule/tiles/tiled.hpp"

namespace polykern::cpu {

/// Whether there is a leading loop, whose bounds are the same for all cells.
bool has_common_turns(const ir::Kernel& kernel);

/// Whether, besides, the loop runs to its end, and output 0 has room for its variables.
bool can_chunk_loop(const ir::Kernel& kernel);

/// For cells that have common turns. If the loop cannot be cut, it only takes its bounds from the scalars.
Tiled chunk_loop(Tiled tiled);

}  // namespace polykern::cpu
