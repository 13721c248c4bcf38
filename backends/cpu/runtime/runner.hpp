// Runs a compiled plan: cuts the grid into tasks, and calls the routines for each.
#pragma once

#include <cstdint>
#include <vector>

#include "backends/cpu/runtime/jit.hpp"
#include "backends/cpu/runtime/workers.hpp"
#include "backends/cpu/schedule/launch_plan.hpp"
#include "ir/interpret.hpp"

namespace polykern::cpu {

/// One launch's values.
struct LaunchArguments : ir::HostArguments {
  /// For the first inputs, if any is borrowed.
  std::vector<EdgeShifts> edges{};
};

/// The plan, the code and the workers must outlive it. Several threads may use it at once.
class Runner {
 public:
  /// The plan's routines are those of `code` from `first_routine` on.
  Runner(const LaunchPlan& plan, const MachineCode& code, std::size_t first_routine, Workers& workers);

  /// Gives the failures as `Entry` does. A short launch stays on the caller's thread.
  [[nodiscard]] std::uint32_t run(const LaunchArguments& launch, const std::vector<void*>& outputs) const;

 private:
  /// A rectangle of cells.
  struct Area {
    IndexRange x{};
    IndexRange y{};
    std::int64_t z = 0;
  };
  struct PreparedLaunch;
  class TileWalker;

  [[nodiscard]] PreparedLaunch prepare(const LaunchArguments& launch, const std::vector<void*>& outputs) const;
  std::uint32_t run_nest(std::size_t index, const std::uint64_t* words, std::byte* scratch, const Area& area) const;
  [[nodiscard]] std::uint32_t run_plain(const PreparedLaunch& call) const;
  [[nodiscard]] std::uint32_t run_groups(const PreparedLaunch& call) const;
  [[nodiscard]] std::uint32_t run_tiled(const PreparedLaunch& call, IndexRange iterations) const;

  const LaunchPlan& plan_;
  Workers& workers_;
  std::vector<Entry> entries_;
  /// A thread's scratch memory holds what the routines need, and then the panels, from these places on, by input.
  std::vector<std::size_t> panel_places_;
  std::size_t scratch_bytes_ = 0;
};

}  // namespace polykern::cpu
