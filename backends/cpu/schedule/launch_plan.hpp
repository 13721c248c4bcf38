// Chooses how a kernel runs: which transformations it gets, and with what sizes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "backends/cpu/schedule/instruction_set.hpp"
#include "backends/cpu/schedule/loop_nest.hpp"
#include "backends/cpu/schedule/strategies.hpp"
#include "backends/cpu/schedule/tiles/tiled_kernel.hpp"

namespace polykern::cpu {

enum class Optimize : std::uint8_t {
  off,
  on,
  always,  ///< Transforms whatever can be, whether or not it pays, with tiles so small that tests fill many.
};

/// How x and y became the new x, and z the new y, because a row was too short for a vector.
enum class RowMerge : std::uint8_t {
  end_to_end,  ///< By `merge_rows`.
  into_cell,   ///< By `unroll_rows`.
};

/// How many cells the new x has for each row of this width.
constexpr std::int64_t cells_for_row(RowMerge merge, std::int64_t width) {
  return merge == RowMerge::into_cell ? 1 : width;
}

/// What the runner needs to know of an input that the cells change, as `ir::ChangedInput` has it.
struct InputChanges {
  std::uint32_t input = 0;
  std::optional<ir::Atomic> accumulation{};
  bool owned = false;
  double atomics_per_cell = 0;  ///< A rough estimate.
};

/// One launch.
struct LaunchPlan {
  std::int32_t parts = 0;  ///< If it computes the parts of a split reduction, its cells along z.
  std::vector<RowMerge> merges{};
  std::optional<std::array<std::int32_t, 3>> grid{};  ///< The grid that a contraction has in place of the call's.
  std::optional<TiledKernel> tiled{};
  /// The cells', and then each helper's. A helper's that stacks rows takes only whole steps, and is followed by one
  /// for the edges. All have the same inputs and scalars.
  std::vector<LoopNest> nests{};
  std::vector<InputChanges> changes{};
  std::size_t windows = 0;     ///< How many of the first inputs have origins among the scalars.
  double cycles_per_cell = 0;  ///< A rough estimate.
  bool brief = false;          ///< Whether every launch is so short that better code would never repay its compiling.
  std::string summary{};       ///< For the log.
};

/// One plan, or several to run in order, of which each but the last adds its outputs to the inputs. Throws
/// `backend::Error` for a kernel beyond the backend's limits. Every kernel in a plan is verified, so
/// `ir::InvalidKernel` means a fault in a pass.
std::vector<LaunchPlan> plan_launches(const ir::Kernel& written, const InstructionSet& isa, Optimize optimize);

/// A kernel for which a strategy has been chosen.
struct ScheduledKernel {
  ir::Kernel kernel{};  ///< With its short rows merged.
  std::vector<RowMerge> merges{};
  Strategy strategy{};
  bool brief = false;  ///< As `LaunchPlan` has it.
};

/// What a group asks of one of its stages.
struct StageSetting {
  Windows windows{};
  bool cuts_rows = false;  ///< Whether its routines are given parts of rows.
  double pace = 0;         ///< As `LoopNestOptions` has it.

  bool operator==(const StageSetting&) const = default;
};

/// The two halves of planning a stage of a group, whose windows depend on the strategies of all.
ScheduledKernel schedule_stage(const ir::Kernel& written, const InstructionSet& isa, Optimize optimize);
LaunchPlan plan_stage(ScheduledKernel scheduled, const InstructionSet& isa, StageSetting setting);

/// A lane's offset into a local array, which is interleaved with its neighbours', must fit 32 bits.
inline constexpr std::uint32_t kMaxLocalLength = (1U << 26U);

}  // namespace polykern::cpu
