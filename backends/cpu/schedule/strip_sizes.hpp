// The cost model for groups of stages: how large their strips are, and whether they gain by them. Speed depends on it,
// and no result does.
#pragma once

#include <vector>

#include "backends/cpu/schedule/cuts.hpp"
#include "backends/cpu/schedule/instruction_set.hpp"

namespace polykern::cpu {

/// The cuts, outermost first, with the sizes that suit the cache. One that would leave a single range is left out.
std::vector<Cut> sized_for_cache(const ir::Program& program, const std::vector<StageFacts>& facts,
                                 std::vector<Cut> cuts, const InstructionSet& isa);

/// The same with tiny sizes, so that a test fills many strips.
std::vector<Cut> sized_at_random(const ir::Program& program, const std::vector<StageFacts>& facts,
                                 std::vector<Cut> cuts);

/// Declines a group that would be no faster than its stages one by one, or than a shallower group.
void require_gain(const ir::Program& program, const std::vector<StageFacts>& facts, const std::vector<Cut>& cuts,
                  int threads);

}  // namespace polykern::cpu
