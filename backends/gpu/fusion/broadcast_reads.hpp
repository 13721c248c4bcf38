// Stages what all the cells of a tile read alike in a loop. The cache would hand each invocation a copy, which takes
// several times as long as shared memory takes to broadcast it. Each invocation fetches one iteration of a chunk.
//
//   for %k { A(read in0[%k, 0], read in0[%k, 1]) }
//
//   =>      for each chunk of 32 {
//             barrier;  store $0[%lane, 0 ... 1], read in0[%first + %lane, 0 ... 1];  barrier
//             for %t = 0, 32 { A(load $0[%t, 0], load $0[%t, 1]) }
//           }
#pragma once

#include "backends/gpu/schedule/schedule.hpp"
#include "ir/kernel.hpp"

namespace polykern::gpu {

/// Schedules a cell kernel whose arithmetic is legal. The schedule has only threads and a block, along x.
ir::Kernel broadcast_reads(const ir::Kernel& kernel, const Schedule& schedule, const DeviceModel& device);

}  // namespace polykern::gpu
