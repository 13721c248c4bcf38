// Reads through tiles in shared memory, which the whole group fills in the order that suits the input.
//
// In a loop, a read that follows only one of x and y is fetched once for each row or column of cells. The next turns'
// tile is on its way while this one is used, so one barrier a round is enough:
//
//   for %k { A(read in0[%y, %k]) }      =>      for each 8 turns {
//                                                 %next = this invocation's share of the next tile
//                                                 for %t = 0, 8 { A(load $tiles[this, %t, y]) }
//                                                 store $tiles[other, ...], %next;  barrier }
//
// Outside loops, a read such as `in0[%x, %y]` is fetched along y and used along x.
#pragma once

#include <cstdint>
#include <vector>

#include "backends/gpu/schedule/tiling.hpp"

namespace polykern::gpu {

/// The reads that a loop's tiles could hold. None, unless all cells with one z take the loop alike.
std::vector<const ir::Instruction*> stageable_reads(const ir::AccessPatterns& patterns, const ir::Instruction& loop);

std::vector<const ir::Instruction*> transposed_reads(const ir::Kernel& kernel, const ir::AccessPatterns& patterns);

/// Computes and puts the tiling's cells as `Coarsener` does. It stages what the schedule asks for, as far as there is
/// room, and gives the inputs concerned.
std::vector<std::uint32_t> stage(const ir::Kernel& kernel, ir::Builder& builder, const Tiling& tiling,
                                 const Schedule& schedule, std::uint64_t shared_bytes);

}  // namespace polykern::gpu
