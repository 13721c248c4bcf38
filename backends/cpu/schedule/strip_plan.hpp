// Chooses how a group of stages runs as one launch. Each stage keeps its own strategy, and what another reads goes to
// windows that stay in a core's cache.
//
//   for each tile of the cuts but the last:
//     for each range of the last cut, which makes a strip:
//       for each stage: compute the cells that the strip needs, and that its window does not hold yet
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "backends/cpu/schedule/cuts.hpp"
#include "backends/cpu/schedule/launch_plan.hpp"

namespace polykern::cpu {

struct StagePlan {
  std::size_t launch = 0;          ///< Its place among the launch plans.
  std::optional<Window> window{};  ///< For each of its outputs. A stage that no other reads has none.
};

struct StripPlan {
  ir::Program program{};    ///< It may have more stages than were given.
  std::vector<Cut> cuts{};  ///< At least one. Only the last may slide.
  std::vector<StagePlan> stages{};
  std::vector<LaunchPlan> launches{};  ///< Stages with one kernel and equal windows share one.
  std::vector<StripInput> prefetched{};
  /// For each tensor that has a window, a number for its memory. Those that are never alive together may share one.
  std::vector<std::optional<std::size_t>> memory_of{};
  std::string summary{};  ///< For the log.
};

/// As `Device::require_fusible`.
void require_strips(const ir::Program& program, const InstructionSet& isa, Optimize optimize, int threads);

/// Throws `backend::Error` for a program that has no way of being cut.
StripPlan plan_strips(const ir::Program& given, const InstructionSet& isa, Optimize optimize);

}  // namespace polykern::cpu
