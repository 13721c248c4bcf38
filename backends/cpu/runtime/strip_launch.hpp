// One launch of a group of stages: what all its threads share, now that the sizes are known.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "backends/cpu/runtime/read_ahead.hpp"
#include "backends/cpu/runtime/routines.hpp"
#include "backends/cpu/schedule/strip_plan.hpp"

namespace polykern::cpu {

/// Where a tensor lies whole, if it does.
struct StoredTensor {
  void* address = nullptr;
  EdgeShifts edges{};
};

/// A number for each of x, y and z.
using PerAxis = std::array<std::int64_t, 3>;

/// The plan and the routines must outlive it.
struct StripLaunch {
  /// A stage's output that has a window.
  struct Held {
    std::size_t place = 0;  ///< In a thread's memory.
    std::int64_t cell_bytes = 0;
    std::uint64_t count = 0;      ///< Of the window's elements.
    std::byte* stored = nullptr;  ///< Where it is copied to, if the program gives it out.
  };
  /// A stage's input that has one.
  struct Source {
    std::size_t input = 0;
    std::size_t producer = 0;
    Held held{};
  };
  struct Stage {
    const Routines* routines = nullptr;
    PreparedLaunch call{};
    PerAxis grid{};
    PerAxis strides{};  ///< Of its windows, in cells.
    std::vector<Source> sources{};
    std::vector<Held> outputs{};  ///< None, if no other stage reads them.
    std::size_t scratch = 0;      ///< Its place in a thread's memory.
    std::size_t sets = 1;         ///< As `TileWalker` takes it.
  };

  /// `scalars` and `stored` are by their ids in the program.
  StripLaunch(const StripPlan& chosen, const std::vector<Routines>& routines, const std::vector<std::uint64_t>& scalars,
              const std::vector<StoredTensor>& stored);

  const StripPlan& plan;
  std::vector<Stage> stages;
  std::vector<InputLines> prefetched;
  std::vector<std::int64_t> ranges;  ///< How many each cut has.
  std::int64_t count = 1;            ///< Of strips. They are numbered with the last cut's ranges side by side.
  std::int64_t lead = 0;             ///< How many strips early a sliding cut must start, to fill its windows.
  double cycles = 0;
  std::size_t window_bytes = 0;  ///< The windows come first in a thread's memory.
  std::size_t bytes = 0;
};

}  // namespace polykern::cpu
