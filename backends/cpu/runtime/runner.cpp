#include "backends/cpu/runtime/runner.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <utility>

#include "backends/cpu/runtime/buffer.hpp"
#include "backends/cpu/runtime/private_copies.hpp"
#include "backends/cpu/runtime/tile_walker.hpp"
#include "backends/cpu/schedule/costs.hpp"

namespace polykern::cpu {
namespace {

constexpr double kSmallestRunCycles = 5'000;
/// Enough to even out cores of different speeds.
constexpr std::int64_t kTilesPerThread = 4;
constexpr std::int64_t kLinesPerThread = 16;
constexpr std::int64_t kFewestStacksInTile = 8;
/// Whoever writes a scheduled kernel gives each group thousands of elements.
constexpr std::int64_t kFewestSharedGroups = 4;

/// What the threads of a launch have met, as `Entry` gives it.
struct Failures {
  std::atomic<std::uint32_t> found = 0;

  /// It writes only if it must, since all threads share the cache line.
  void add(std::uint32_t more) {
    if (more != 0) found |= more;
  }
};

/// For a launch that is cut into so many equal items.
Items items_of(const PreparedLaunch& call, std::int64_t count) {
  const double share = std::min(kSmallestRunCycles / call.cycles, 1.0);
  return {count, std::max<std::int64_t>(std::llround(share * static_cast<double>(count)), 1)};
}

/// For items that are numbered line by line: calls `visit(lines, places)` on the rectangles that make up a run.
template <typename Visit>
void for_each_rectangle(IndexRange run, std::int64_t line_length, const Visit& visit) {
  while (run.size() > 0) {
    const std::int64_t line = run.begin / line_length;
    const std::int64_t place = run.begin % line_length;
    const IndexRange places{place, std::min(place + run.size(), line_length)};
    const std::int64_t lines = places.size() == line_length ? run.size() / line_length : 1;
    visit(IndexRange{line, line + lines}, places);
    run.begin += lines * places.size();
  }
}

/// The cells of a range of pieces, on an axis of this length.
IndexRange cells_of(IndexRange pieces, std::int64_t piece, std::int64_t length) {
  return {pieces.begin * piece, std::min(pieces.end * piece, length)};
}

/// The same for lines that are numbered plane by plane: calls `visit(lines, places, plane)`.
template <typename Visit>
void for_each_rectangle(IndexRange run, std::int64_t line_length, std::int64_t lines_in_plane, const Visit& visit) {
  for_each_rectangle(run, line_length, [&](IndexRange all_lines, IndexRange places) {
    for_each_rectangle(all_lines, lines_in_plane, [&](IndexRange planes, IndexRange lines) {
      for (std::int64_t plane = planes.begin; plane < planes.end; ++plane) visit(lines, places, plane);
    });
  });
}

/// A line is a stack of rows, or a column of steps if the routine goes down those.
std::uint32_t run_plain(const Routines& routines, const PreparedLaunch& call, Workers& workers) {
  const LoopNest& cells = routines.plan().nests.front();
  const std::int64_t stacks = ceil_div(call.grid[1], cells.rows);
  const std::int64_t steps = ceil_div(call.grid[0], cells.step);
  const std::int64_t lines = cells.interchanged ? steps : stacks;
  const std::int64_t length = cells.interchanged ? stacks : steps;
  // Whole lines are read in the longest runs, so a line is cut only where there are too few of them.
  const std::int64_t piece = lines * call.grid[2] >= kLinesPerThread * workers.threads() ? length : 1;
  const Items pieces = items_of(call, length / piece * lines * call.grid[2]);
  Failures failures;
  const bool shared = workers.are_worth_waking(call.cycles);
  PrivateCopies copies(routines.plan(), call, shared ? workers.threads() : 1);
  workers.divide(pieces, shared, [&](Runs runs) {
    const std::uint64_t* words = copies.words_for_thread();
    Memory own;
    std::byte* scratch = scratch_for(routines.scratch_bytes(), own);
    const auto compute = [&](IndexRange down, IndexRange across, std::int64_t z) {
      if (cells.interchanged) std::swap(down, across);
      const Area area{cells_of(across, cells.step, call.grid[0]), cells_of(down, cells.rows, call.grid[1]), z};
      failures.add(routines.run(0, words, scratch, area));
    };
    for (const IndexRange run : runs) for_each_rectangle({run.begin * piece, run.end * piece}, length, lines, compute);
    call.finish_stores();
  });
  copies.join(workers);
  return failures.found;
}

/// A group's x, y and z are the y, z and x of a cell.
std::uint32_t run_groups(const Routines& routines, const PreparedLaunch& call, Workers& workers) {
  const auto& tile = routines.plan().nests.front().kernel.group.tile;
  const std::int64_t columns = ceil_div(call.grid[0], tile[0]);
  const std::int64_t rows = ceil_div(call.grid[1], tile[1]);
  const std::int64_t groups = columns * rows * ceil_div(call.grid[2], tile[2]);
  Failures failures;
  workers.divide({groups}, groups >= kFewestSharedGroups && workers.threads() > 1, [&](Runs runs) {
    Memory own;
    std::byte* scratch = scratch_for(routines.scratch_bytes(), own);
    const auto compute = [&](IndexRange down, IndexRange across, std::int64_t z) {
      for (std::int64_t y = down.begin; y < down.end; ++y)
        failures.add(routines.run(0, call.words.data(), scratch, {{z, z + 1}, across, y}));
    };
    for (const IndexRange run : runs) for_each_rectangle(run, columns, rows, compute);
  });
  return failures.found;
}

/// The width of tiles, if a grid that is cut into so many `slices` is to keep all threads busy.
std::int64_t tile_width(const Routines& routines, std::int64_t width, std::int64_t slices, std::int64_t threads) {
  const std::int64_t widest = routines.plan().tiled->shape.columns;
  const std::int64_t step = routines.plan().nests.front().step;
  std::int64_t columns = ceil_div(width, widest);
  if (threads > 1 && columns * slices < kTilesPerThread * threads)
    columns = rounded_up(columns, ceil_div(threads, slices));
  width = ceil_div(width, columns);
  return width > step ? std::min(rounded_up(width, step), widest) : width;
}

/// For a loop in chunks. An item is a stack of rows in a column of tiles, and they are numbered down the columns. So a
/// thread packs the panels of few columns, and if it can keep those, only once for all its runs.
std::uint32_t run_columns(const Routines& routines, const PreparedLaunch& call, Workers& workers) {
  const std::int64_t rows = routines.plan().nests.front().rows;
  const bool shared = workers.are_worth_waking(call.cycles);
  const std::int64_t stacks = ceil_div(call.grid[1], rows);
  const std::int64_t width = tile_width(routines, call.grid[0], ceil_div(stacks, kFewestStacksInTile) * call.grid[2],
                                        shared ? workers.threads() : 1);
  const std::int64_t columns = ceil_div(call.grid[0], width);
  std::size_t sets = shared ? TileWalker::sets_for(routines, call, width) : 1;
  // More would be fresh memory in each launch.
  if (routines.scratch_bytes(sets) > kHugePage) sets = 1;
  const Items items{
      .count = stacks * columns * call.grid[2], .grain = std::min(kFewestStacksInTile, stacks), .parts = 2};
  Failures failures;
  workers.divide(items, shared, [&](Runs runs) {
    Memory own;
    TileWalker tiles(routines, call, scratch_for(routines.scratch_bytes(sets), own), sets);
    const auto compute = [&](IndexRange across, IndexRange down, std::int64_t z) {
      for (std::int64_t x = across.begin; x < across.end; ++x)
        failures.add(tiles.run({cells_of({x, x + 1}, width, call.grid[0]), cells_of(down, rows, call.grid[1]), z}));
    };
    for (const IndexRange run : runs) for_each_rectangle(run, stacks, columns, compute);
    call.finish_stores();
  });
  return failures.found;
}

/// An item is a tile that is one band high. They are numbered along the rows.
std::uint32_t run_bands(const Routines& routines, const PreparedLaunch& call, Workers& workers) {
  const std::int64_t height = routines.plan().tiled->shape.rows;
  const bool shared = workers.are_worth_waking(call.cycles);
  const std::int64_t bands = ceil_div(call.grid[1], height);
  const std::int64_t width = tile_width(routines, call.grid[0], bands * call.grid[2], shared ? workers.threads() : 1);
  const std::int64_t columns = ceil_div(call.grid[0], width);
  Failures failures;
  workers.divide(items_of(call, columns * bands * call.grid[2]), shared, [&](Runs runs) {
    Memory own;
    TileWalker tiles(routines, call, scratch_for(routines.scratch_bytes(), own));
    const auto compute = [&](IndexRange down, IndexRange across, std::int64_t z) {
      for (std::int64_t y = down.begin; y < down.end; ++y) {
        const IndexRange band = cells_of({y, y + 1}, height, call.grid[1]);
        for (std::int64_t x = across.begin; x < across.end; ++x)
          failures.add(tiles.run({cells_of({x, x + 1}, width, call.grid[0]), band, z}));
      }
    };
    for (const IndexRange run : runs) for_each_rectangle(run, columns, bands, compute);
    call.finish_stores();
  });
  return failures.found;
}

}  // namespace

std::uint32_t run_launch(const Routines& routines, const LaunchArguments& launch, const std::vector<void*>& outputs,
                         Workers& workers) {
  const PreparedLaunch call = routines.prepare(launch, outputs);
  if (routines.plan().nests.front().kernel.scheduled()) return run_groups(routines, call, workers);
  if (!routines.plan().tiled) return run_plain(routines, call, workers);
  return routines.plan().tiled->loop_bounds ? run_columns(routines, call, workers) : run_bands(routines, call, workers);
}

}  // namespace polykern::cpu
