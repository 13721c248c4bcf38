#include "backends/cpu/runtime/runner.hpp"

#include <algorithm>
#include <atomic>

#include "backends/cpu/runtime/buffer.hpp"
#include "backends/cpu/runtime/tile_walker.hpp"
#include "backends/cpu/schedule/costs.hpp"

namespace polykern::cpu {
namespace {

constexpr double kSmallestTaskCycles = 10'000;
/// Enough to even out cores of different speeds, and few enough that a panel serves many rows.
constexpr std::int64_t kTilesPerThread = 4;
constexpr std::int64_t kFewestStacksInTile = 8;
/// Whoever writes a scheduled kernel gives each group thousands of elements.
constexpr std::int64_t kFewestSharedGroups = 4;

std::int64_t grain_for(double cycles) { return static_cast<std::int64_t>(std::max(kSmallestTaskCycles / cycles, 1.0)); }

std::uint32_t run_plain(const Routines& routines, const PreparedLaunch& call, Workers& workers) {
  const LoopNest& cells = routines.plan().nests.front();
  const std::int64_t width = call.grid[0];
  const std::int64_t height = call.grid[1];
  const std::int64_t stacks = ceil_div(height, cells.rows);
  const std::int64_t steps = ceil_div(width, cells.step);
  std::atomic<std::uint32_t> failures = 0;
  const auto work = [&](IndexRange rows, IndexRange columns) {
    Memory own;
    std::byte* scratch = scratch_for(routines.scratch_bytes(), own);
    const IndexRange x{columns.begin * cells.step, std::min(columns.end * cells.step, width)};
    for (std::int64_t z = rows.begin / stacks; z * stacks < rows.end; ++z) {
      const IndexRange y{std::max<std::int64_t>(rows.begin - (z * stacks), 0) * cells.rows,
                         std::min((rows.end - (z * stacks)) * cells.rows, height)};
      if (const std::uint32_t found = routines.run(0, call.words.data(), scratch, {x, y, z})) failures |= found;
    }
    call.finish_stores();
  };
  // Whole rows are read in the longest runs, so a row is cut only where there are too few of them.
  const std::int64_t grain = grain_for(routines.plan().cycles_per_cell * cells.step * cells.rows);
  const bool cuts_rows = cells.interchanged || stacks * call.grid[2] < 4 * kTilesPerThread * workers.threads();
  const Items all_rows{stacks * call.grid[2], std::max<std::int64_t>(grain / steps, 1)};
  workers.cover(all_rows, {steps, cuts_rows ? grain : steps}, workers.are_worth_waking(call.cycles), work);
  return failures;
}

/// A group's x and y are the y and z of a cell.
std::uint32_t run_groups(const Routines& routines, const PreparedLaunch& call, Workers& workers) {
  const auto& tile = routines.plan().nests.front().kernel.group.tile;
  const Items rows{ceil_div(call.grid[1], tile[1])};
  const Items columns{ceil_div(call.grid[0], tile[0])};
  std::atomic<std::uint32_t> failures = 0;
  const auto work = [&](IndexRange down, IndexRange across) {
    Memory own;
    std::byte* scratch = scratch_for(routines.scratch_bytes(), own);
    for (std::int64_t y = down.begin; y < down.end; ++y)
      failures |= routines.run(0, call.words.data(), scratch, {{0, 1}, across, y});
  };
  workers.cover(rows, columns, rows.count * columns.count >= kFewestSharedGroups && workers.threads() > 1, work);
  return failures;
}

std::uint32_t run_tiled(const Routines& routines, const PreparedLaunch& call, Workers& workers) {
  const TileShape& shape = routines.plan().tiled->shape;
  const LoopNest& cells = routines.plan().nests.front();
  const ir::Coordinates& grid = call.grid;
  const bool shared = workers.are_worth_waking(call.cycles);
  const std::int64_t threads = shared ? workers.threads() : 1;
  const std::int64_t wanted = shared ? kTilesPerThread * threads : 1;

  // Where each chunk of a loop has something to prepare, a tile is as high as can be. Otherwise it is a band.
  std::int64_t columns = ceil_div(grid[0], shape.columns);
  std::int64_t height = shape.rows;
  if (routines.plan().tiled->loop_bounds) {
    height = std::max(ceil_div(grid[1], ceil_div(wanted, columns * grid[2])), kFewestStacksInTile * cells.rows);
    height = rounded_up(height, cells.rows);
  }
  const std::int64_t slices = ceil_div(grid[1], height);
  if (columns * slices * grid[2] < wanted) columns = rounded_up(columns, ceil_div(threads, slices * grid[2]));
  std::int64_t width = ceil_div(grid[0], columns);
  if (width > cells.step) width = std::min<std::int64_t>(rounded_up(width, cells.step), shape.columns);

  std::atomic<std::uint32_t> failures = 0;
  const auto work = [&](IndexRange rows, IndexRange across) {
    Memory own;
    TileWalker tiles(routines, call, scratch_for(routines.scratch_bytes(), own));
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
      const std::int64_t y = row % slices * height;
      for (std::int64_t x = across.begin * width; x < across.end * width; x += width) {
        const Area tile{{x, std::min<std::int64_t>(x + width, grid[0])},
                        {y, std::min<std::int64_t>(y + height, grid[1])},
                        row / slices};
        if (const std::uint32_t found = tiles.run(tile)) failures |= found;
      }
    }
    call.finish_stores();
  };
  workers.cover({slices * grid[2]}, {ceil_div(grid[0], width)}, shared, work);
  return failures;
}

}  // namespace

std::uint32_t run_launch(const Routines& routines, const LaunchArguments& launch, const std::vector<void*>& outputs,
                         Workers& workers) {
  const PreparedLaunch call = routines.prepare(launch, outputs);
  if (routines.plan().nests.front().kernel.scheduled()) return run_groups(routines, call, workers);
  return routines.plan().tiled ? run_tiled(routines, call, workers) : run_plain(routines, call, workers);
}

}  // namespace polykern::cpu
