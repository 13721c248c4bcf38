// The machine code of one plan, and how it is called.
#pragma once

#include <cstdint>
#include <vector>

#include "backends/cpu/runtime/jit.hpp"
#include "backends/cpu/runtime/threads/shares.hpp"
#include "backends/cpu/schedule/launch_plan.hpp"
#include "ir/interpret.hpp"

namespace polykern::cpu {

/// One launch's values.
struct LaunchArguments : ir::HostArguments {
  /// For the first inputs, if any is borrowed.
  std::vector<EdgeShifts> edges{};
};

/// The same, as the routines take them.
struct PreparedLaunch {
  ir::Coordinates grid{};              ///< With its short rows merged.
  std::vector<std::uint64_t> words{};  ///< For the cells' routine.
  IndexRange iterations{};             ///< Of a leading loop that runs in chunks.
  double cycles = 0;

  /// Ends a task. Stores that bypass the cache are not ordered by the ordinary means with which threads hand over.
  void finish_stores() const;
};

/// A rectangle of cells.
struct Area {
  IndexRange x{};
  IndexRange y{};
  std::int64_t z = 0;
};

inline std::uint64_t word_for(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

/// The plan and the code must outlive it. Several threads may use it at once.
///
/// A thread's scratch memory holds what the routines need, then the panels of one band, and then any number of sets of
/// the panels that bands share.
class Routines {
 public:
  struct Panel {
    std::size_t input = 0;
    std::uint64_t count = 0;
    std::size_t place = 0;  ///< In bytes, from the start of the scratch memory or, if it is shared, of its set.
    bool shared = false;
  };

  /// The plan's routines are those of `code` from `first_routine` on.
  Routines(const LaunchPlan& plan, const MachineCode& code, std::size_t first_routine);

  [[nodiscard]] const LaunchPlan& plan() const { return plan_; }
  [[nodiscard]] const std::vector<Panel>& panels() const { return panels_; }
  [[nodiscard]] std::size_t scratch_bytes(std::size_t sets = 1) const {
    return scratch_bytes_ + (sets * shared_bytes_);
  }

  [[nodiscard]] PreparedLaunch prepare(const LaunchArguments& launch, const std::vector<void*>& outputs) const;
  /// Runs one of the plan's loop nests, and gives the failures as `Entry` does.
  std::uint32_t run(std::size_t index, const std::uint64_t* words, std::byte* scratch, const Area& area) const;

 private:
  const LaunchPlan& plan_;
  std::vector<Entry> entries_;
  std::vector<Panel> panels_;
  std::size_t scratch_bytes_ = 0;
  std::size_t shared_bytes_ = 0;
};

}  // namespace polykern::cpu
