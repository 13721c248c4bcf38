// Caches reads in tiles of shared memory, which the group fetches cooperatively, in the order that suits the input.
//
// In a loop, a read that follows only one of x and y is fetched once for each row or column of cells. The loop is cut
// into chunks, and the tiles are double-buffered, so one group barrier a chunk is enough:
//
//   for %k { A(read in0[%y, %k]) }      =>      for each chunk of 8 {
//                                                 %next = this invocation's share of the next tile
//                                                 for %t = 0, 8 { A(load $tiles[this, %t, y]) }
//                                                 store $tiles[other, ...], %next;  barrier }
//
// The iterations that fill no chunk come from a last tile, which overlaps the one before it. With lanes, the
// invocations of each lane have tiles of their own, since they take other iterations.
//
// Outside loops, a read such as `in0[%x, %y]` is fetched along y and used along x.
#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "backends/gpu/schedule/passes/tiling.hpp"

namespace polykern::gpu {

/// The reads that a loop's tiles could hold. None, unless all cells with one z take the loop alike.
std::vector<const ir::Instruction*> cacheable_reads(const ir::AccessPatterns& patterns, const ir::Instruction& loop);

/// Whether such a read, which follows this axis, is fetched along the loop, and so is transposed on its way into a
/// tile.
bool runs_downward(const ir::AccessPatterns& patterns, const ir::Instruction& read, const ir::Instruction& loop,
                   std::uint32_t axis);

/// The transposed reads that a tile could hold.
std::vector<const ir::Instruction*> transposable_reads(const ir::AccessPatterns& patterns);

/// Computes and puts the tiling's cells as `Coarsener` does. It caches what the schedule asks for, as far as there is
/// room, and gives the inputs concerned.
std::set<std::uint32_t> compute_with_shared_tiles(const ir::Kernel& kernel, ir::Builder& builder, const Tiling& tiling,
                                                  const Schedule& schedule, std::uint64_t shared_bytes);

}  // namespace polykern::gpu
