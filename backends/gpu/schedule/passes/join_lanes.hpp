// Joins the partial results of the invocations that share a reduction, so that each of them holds the whole result.
// Lanes of one subgroup exchange theirs by shuffles, and the others through shared memory. With subgroups of 4:
//
//   join 16 lanes of $0      =>      $0 += shuffle_xor $0, 1;  $0 += shuffle_xor $0, 2
//                                    if (%lane % 4 == 0) store $1[%lane / 4], $0
//                                    barrier;  $0 = $1[0] + ... + $1[3]
#pragma once

#include <cstdint>

#include "backends/gpu/schedule/schedule.hpp"
#include "ir/analysis/reductions.hpp"
#include "ir/builder.hpp"

namespace polykern::gpu {

/// Invocation `i` is lane `i / stride % count`. The group's size is a multiple of `count * stride`.
struct LaneLayout {
  std::uint32_t count = 1;  ///< A power of two.
  std::uint32_t stride = 1;
  bool pairwise = false;  ///< Whether the results are joined as a balanced tree, even those that one lane loads.
};

/// How often a group may come to a join. One that runs only once can do with less shared memory.
enum class JoinRuns : std::uint8_t { repeatedly, once };

/// Builds the join where the builder stands, which the whole group must reach together. `found` names variables of the
/// builder's kernel, whose group must have its size already. Afterwards they hold the same bits in all lanes. A search
/// breaks ties by its `found_at`, or else in favour of the lower lane.
///
/// It adds the shared slots that it needs. Lanes within one subgroup need none, and no barrier. Up to 8 lanes, or 8
/// times the square of the lanes in a subgroup, need one barrier.
void join_lanes(ir::Builder& builder, const ir::LoopReductions& found, LaneLayout lanes, const DeviceModel& device,
                JoinRuns runs = JoinRuns::repeatedly);

}  // namespace polykern::gpu
