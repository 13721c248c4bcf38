// The cost model for groups of stages: how large their strips are, and whether they gain by them. Speed depends on it,
// and no result does.
#pragma once

#include <vector>

#include "backends/cpu/schedule/cuts.hpp"
#include "backends/cpu/schedule/instruction_set.hpp"

namespace polykern::cpu {

/// The cuts, outermost first, with the sizes that suit the cache. One that has a single range is left out, unless none
/// would be left.
std::vector<Cut> sized_for_cache(const ir::Program& program, const std::vector<StageFacts>& facts,
                                 std::vector<Cut> cuts, const InstructionSet& isa);

/// The same with tiny sizes, so that a test fills many strips.
std::vector<Cut> sized_at_random(const ir::Program& program, const std::vector<StageFacts>& facts,
                                 std::vector<Cut> cuts);

/// Drops the inputs of which a strip reads too little for prefetching to pay, and gives the pace for the others, in
/// lines for each cycle of `cycles_of`.
double pace_of_reading(const ir::Program& program, const std::vector<StageFacts>& facts, const std::vector<Cut>& cuts,
                       std::vector<StripInput>& inputs);

/// Declines a group that would be no faster than its stages one by one, or than a shallower group.
void require_gain(const ir::Program& program, const std::vector<StageFacts>& facts, const std::vector<Cut>& cuts,
                  int threads);

}  // namespace polykern::cpu
