#include "backends/cpu/workers.hpp"

#include <oneapi/tbb/blocked_range2d.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <vector>

#include "backends/cpu/buffer.hpp"

namespace polykern::cpu {
namespace {

/// Below this, waking another core costs more than it gives.
constexpr double kSmallestSharedCycles = 40'000;
constexpr double kSmallestTaskCycles = 10'000;

/// Rows, and steps along them.
using Tile = tbb::blocked_range2d<std::int64_t>;

}  // namespace

/// An arena of its own keeps a waiting caller from picking up the host program's tasks.
struct Workers::Arena : tbb::task_arena {
  using tbb::task_arena::task_arena;
};

Workers::Workers(int threads)
    : arena_(std::make_unique<Arena>(threads > 0 ? threads : int{tbb::task_arena::automatic})) {}

Workers::~Workers() = default;

int Workers::threads() const { return arena_->max_concurrency(); }

std::uint32_t Workers::run(const Plan& plan, const Routine& code, ir::Coordinates grid,
                           const std::uint64_t* arguments) {
  const std::int64_t rows = std::int64_t{grid[1]} * grid[2];
  const std::int64_t steps = ((grid[0] - 1) / plan.step) + 1;
  std::atomic<std::uint32_t> failures = 0;
  const auto run_tile = [&](const Tile& tile, Memory& scratch) {
    if (code.scratch_bytes != 0 && !scratch) scratch = allocate_memory(code.scratch_bytes);
    const std::int64_t strip = plan.strip != 0 && rows > 1 ? plan.strip : steps;
    for (std::int64_t first = tile.cols().begin(); first < tile.cols().end(); first += strip) {
      const std::int64_t end = std::min<std::int64_t>(std::min(first + strip, tile.cols().end()) * plan.step, grid[0]);
      const std::uint32_t found = code.entry(arguments, scratch.get(), static_cast<std::int32_t>(first * plan.step),
                                             static_cast<std::int32_t>(end), tile.rows().begin(), tile.rows().end());
      if (found != 0) failures |= found;
    }
  };

  if (static_cast<double>(rows) * static_cast<double>(steps) * plan.cycles_a_step < kSmallestSharedCycles) {
    Memory scratch;
    run_tile({0, rows, 0, steps}, scratch);
    return failures;
  }
  const auto grain = static_cast<std::size_t>(std::max(kSmallestTaskCycles / plan.cycles_a_step, 1.0));
  const Tile whole(0, rows, std::max<std::size_t>(grain / static_cast<std::size_t>(steps), 1), 0, steps, grain);
  arena_->execute([&] {
    // An arena for one thread still has a second place, which a worker takes to serve a second caller.
    std::vector<Memory> scratch(static_cast<std::size_t>(threads()) + 1);
    tbb::parallel_for(whole, [&](const Tile& tile) {
      run_tile(tile, scratch.at(static_cast<std::size_t>(tbb::this_task_arena::current_thread_index())));
    });
  });
  return failures;
}

}  // namespace polykern::cpu
