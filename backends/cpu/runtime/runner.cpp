#include "backends/cpu/runtime/runner.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <numeric>

#include "backends/cpu/runtime/buffer.hpp"
#include "backends/cpu/schedule/costs.hpp"

namespace polykern::cpu {
namespace {

/// Below this, waking another core costs more than it gives.
constexpr double kSmallestSharedCycles = 40'000;
constexpr double kSmallestTaskCycles = 10'000;
/// Enough to even out cores of different speeds, and few enough that a panel serves many rows.
constexpr std::int64_t kTilesPerThread = 4;
constexpr std::int64_t kFewestStacksInTile = 8;
/// Whoever writes a scheduled kernel gives each group thousands of elements.
constexpr std::int64_t kFewestSharedGroups = 4;

std::int64_t rounded_up(std::int64_t value, std::int64_t unit) { return ceil_div(value, unit) * unit; }
std::int64_t grain_for(double cycles) { return static_cast<std::int64_t>(std::max(kSmallestTaskCycles / cycles, 1.0)); }
std::uint64_t word_for(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

std::int64_t elements_in(const ir::Input& panel) {
  std::int64_t count = 1;
  for (const ir::Bounds axis : panel.shape) count *= axis.high;
  return count;
}

/// A destructor of the program's may still make a call after its thread's own objects have been destroyed.
thread_local bool scratch_is_gone = false;

struct KeptScratch {
  ~KeptScratch() { scratch_is_gone = true; }

  Memory memory;
};

/// A thread keeps one huge page for all its tasks, so that a steady loop has no page faults. More goes into `own`.
std::byte* scratch_for(std::size_t bytes, Memory& own) {
  if (bytes == 0) return nullptr;
  if (bytes > kHugePage || scratch_is_gone) return (own = allocate_memory(bytes)).get();
  thread_local KeptScratch kept;
  if (!kept.memory) kept.memory = allocate_memory(kHugePage);
  return kept.memory.get();
}

/// The bounds of the leading loop's iterations in this launch.
IndexRange leading_iterations(const TiledKernel& tiled, const ir::HostArguments& launch, ir::Coordinates grid) {
  if (!tiled.loop_bounds) return {};
  ir::HostArguments arguments{.inputs = launch.inputs, .scalars = launch.scalars};
  arguments.scalars.resize(tiled.cells.scalars.size());
  std::ranges::copy(grid, arguments.scalars.begin() + tiled.index_of(TileScalar::width));
  std::int32_t begin = 0;
  std::int32_t end = 0;
  ir::interpret(*tiled.loop_bounds, arguments, {&begin, &end});
  return {begin, std::max(begin, end)};
}

}  // namespace

struct Runner::PreparedLaunch {
  ir::Coordinates grid{};
  std::vector<std::uint64_t> words{};  ///< For the cells' routine.
  bool shared = false;                 ///< Whether it is long enough for more than one thread.
};

/// One thread's way through tiles, in the order that `TiledKernel` describes.
class Runner::TileWalker {
 public:
  TileWalker(const Runner& runner, const PreparedLaunch& call, IndexRange iterations)
      : runner_(runner),
        tiled_(*runner.plan_.tiled),
        layout_(tiled_.cells),
        iterations_(iterations),
        scratch_(scratch_for(runner.scratch_bytes_, own_)),
        words_(call.words) {
    for (const HelperKernel& helper : tiled_.helpers) {
      for (std::size_t panel = helper.first_panel; panel < helper.first_panel + helper.kernel.outputs.size(); ++panel) {
        words_[ArgumentLayout::input_address(panel)] = word_for(scratch_ + runner.panel_places_[panel]);
        words_[ArgumentLayout::input_count(panel)] =
            static_cast<std::uint64_t>(elements_in(tiled_.cells.inputs[panel]));
      }
      helper_words_.resize(std::max(helper_words_.size(), layout_.output_address(helper.kernel.outputs.size())));
    }
  }

  std::uint32_t run(const Area& tile) {
    const std::int64_t count = iterations_.end - iterations_.begin;
    const std::int64_t chunks = tiled_.carry ? std::max<std::int64_t>(ceil_div(count, tiled_.shape.iterations), 1) : 1;
    // Chunks are of about one length, which is a whole number of a helper's stacks.
    const std::int64_t length = chunks == 1 ? count
                                            : std::min<std::int64_t>(rounded_up(ceil_div(count, chunks), kCellsInLine),
                                                                     tiled_.shape.iterations);
    std::uint32_t failures = 0;
    set(TileScalar::x, tile.x.begin);
    set(TileScalar::z, tile.z);
    for (std::int64_t chunk = 0; chunk < chunks; ++chunk) {
      const std::int64_t first = iterations_.begin + (chunk * length);
      const std::int64_t end = std::min(first + length, iterations_.end);
      set(TileScalar::chunk_begin, first);
      set(TileScalar::chunk_end, end);
      set(TileScalar::resumes, chunk > 0 ? 1 : 0);
      set(TileScalar::finishes, chunk + 1 == chunks ? 1 : 0);
      for (std::int64_t y = tile.y.begin; y < tile.y.end; y += tiled_.shape.rows) {
        const Area band{tile.x, {y, std::min(y + tiled_.shape.rows, tile.y.end)}, tile.z};
        set(TileScalar::y, y);
        for (std::size_t index = 1; const HelperKernel& helper : tiled_.helpers) {
          const bool follows_rows = std::ranges::count(helper.extents, Coverage::rows) > 0;
          if (y == tile.y.begin || follows_rows) failures |= run_helper(helper, index, band, end - first);
          index += runner_.plan_.nests[index].rows > 1 ? 2 : 1;
        }
        failures |= runner_.run_nest(0, words_.data(), scratch_, band);
      }
    }
    return failures;
  }

 private:
  void set(TileScalar scalar, std::int64_t value) {
    words_[layout_.scalar(tiled_.index_of(scalar))] = static_cast<std::uint32_t>(value);
  }

  std::uint32_t run_helper(const HelperKernel& helper, std::size_t index, const Area& band, std::int64_t iterations) {
    const auto extent = [&](std::size_t axis) {
      const std::array sizes{helper.kernel.grid.at(axis).high, band.x.end - band.x.begin, band.y.end - band.y.begin,
                             iterations};
      return sizes.at(static_cast<std::size_t>(helper.extents.at(axis)));
    };
    std::copy_n(words_.begin(), layout_.output_address(0), helper_words_.begin());
    for (std::size_t output = 0; output < helper.kernel.outputs.size(); ++output) {
      helper_words_[layout_.output_address(output)] =
          words_[ArgumentLayout::input_address(helper.first_panel + output)];
    }
    const LoopNest& nest = runner_.plan_.nests[index];
    const std::int64_t width = nest.rows > 1 ? extent(0) / nest.step * nest.step : extent(0);
    const std::int64_t height = extent(1) / nest.rows * nest.rows;
    std::uint32_t failures = 0;
    const auto cover = [&](std::size_t which, const Area& area) {
      if (area.x.begin < area.x.end && area.y.begin < area.y.end)
        failures |= runner_.run_nest(which, helper_words_.data(), scratch_, area);
    };
    for (std::int64_t z = 0; z < extent(2); ++z) {
      cover(index, {{0, width}, {0, height}, z});
      cover(index + 1, {{width, extent(0)}, {0, height}, z});
      cover(index + 1, {{0, extent(0)}, {height, extent(1)}, z});
    }
    return failures;
  }

  const Runner& runner_;
  const TiledKernel& tiled_;
  ArgumentLayout layout_;
  IndexRange iterations_;
  Memory own_;
  std::byte* scratch_;
  std::vector<std::uint64_t> words_;
  std::vector<std::uint64_t> helper_words_;
};

Runner::Runner(const LaunchPlan& plan, const MachineCode& code, std::size_t first_routine, Workers& workers)
    : plan_(plan), workers_(workers) {
  for (std::size_t index = 0; index < plan.nests.size(); ++index) {
    const Routine routine = code.routine(first_routine + index);
    entries_.push_back(routine.entry);
    scratch_bytes_ = std::max(scratch_bytes_, routine.scratch_bytes);
  }
  if (!plan.tiled) return;
  const std::vector<ir::Input>& inputs = plan.tiled->cells.inputs;
  panel_places_.resize(inputs.size());
  for (std::size_t input = plan.tiled->own_inputs; input < inputs.size(); ++input) {
    if (input == plan.tiled->carry) continue;
    panel_places_[input] = scratch_bytes_;
    const auto bytes = static_cast<std::int64_t>(ir::size_of(inputs[input].element)) * elements_in(inputs[input]);
    scratch_bytes_ += static_cast<std::size_t>(rounded_up(bytes, kAlignment));
  }
}

std::uint32_t Runner::run(const LaunchArguments& launch, const std::vector<void*>& outputs) const {
  const PreparedLaunch call = prepare(launch, outputs);
  if (plan_.nests.front().kernel.scheduled()) return run_groups(call);
  return plan_.tiled ? run_tiled(call, leading_iterations(*plan_.tiled, launch, call.grid)) : run_plain(call);
}

Runner::PreparedLaunch Runner::prepare(const LaunchArguments& launch, const std::vector<void*>& outputs) const {
  const LoopNest& cells = plan_.nests.front();
  const ir::Kernel& kernel = cells.kernel;
  const ArgumentLayout layout(kernel);
  PreparedLaunch call{.grid = launch.grid, .words = std::vector<std::uint64_t>(layout.size())};
  for (unsigned merge = 0; merge < plan_.merges; ++merge) call.grid = {call.grid[0] * call.grid[1], call.grid[2], 1};
  std::vector<std::uint64_t>& words = call.words;
  const double cell_count = static_cast<double>(call.grid[0]) * call.grid[1] * call.grid[2];
  call.shared = workers_.threads() > 1 && cell_count * plan_.cycles_per_cell >= kSmallestSharedCycles;

  std::ranges::copy(call.grid, &words[ArgumentLayout::grid(0)]);
  const auto is_aligned = [](const void* output) { return word_for(output) % kAlignment == 0; };
  words[ArgumentLayout::streams()] =
      cell_count >= cells.streamed_cells && std::ranges::all_of(outputs, is_aligned) ? 1 : 0;
  for (std::size_t input = 0; const EdgeShifts& shifts : launch.edges)
    std::ranges::copy(shifts, &words[ArgumentLayout::input_edge(input++, 0)]);
  for (std::size_t input = 0; const auto& [data, shape] : launch.inputs) {
    words[ArgumentLayout::input_address(input)] = word_for(data);
    std::ranges::copy(shape, &words[ArgumentLayout::input_length(input, 0)]);
    words[ArgumentLayout::input_count(input++)] =
        std::accumulate(shape.begin(), shape.end(), std::uint64_t{1}, std::multiplies<>());
  }
  std::ranges::copy(launch.scalars, words.data() + layout.scalar(0));
  std::ranges::transform(outputs, words.data() + layout.output_address(0), word_for);
  if (!plan_.tiled) return call;

  std::ranges::copy(call.grid, &words[layout.scalar(plan_.tiled->index_of(TileScalar::width))]);
  if (const std::optional<std::uint32_t> carry = plan_.tiled->carry) {
    auto count = static_cast<std::uint64_t>(kernel.inputs[*carry].shape.back().high);
    for (std::size_t axis = 0; axis < call.grid.size(); ++axis) {
      count *= words[ArgumentLayout::input_length(*carry, 2 - axis)] = words[ArgumentLayout::grid(axis)];
    }
    words[ArgumentLayout::input_address(*carry)] = words[layout.output_address(0)];
    words[ArgumentLayout::input_count(*carry)] = count;
  }
  return call;
}

std::uint32_t Runner::run_nest(std::size_t index, const std::uint64_t* words, std::byte* scratch,
                               const Area& area) const {
  const LoopNest& nest = plan_.nests[index];
  const bool interchanged = nest.interchanged && area.y.end - area.y.begin > nest.rows;
  const std::int64_t strip = interchanged ? nest.step : area.x.end - area.x.begin;
  const auto narrow = [](std::int64_t value) { return static_cast<std::int32_t>(value); };
  std::uint32_t failures = 0;
  for (std::int64_t x = area.x.begin; x < area.x.end; x += strip) {
    failures |= entries_[index](words, scratch, narrow(x), narrow(std::min(x + strip, area.x.end)),
                                narrow(area.y.begin), narrow(area.y.end), narrow(area.z));
  }
  return failures;
}

std::uint32_t Runner::run_plain(const PreparedLaunch& call) const {
  const LoopNest& cells = plan_.nests.front();
  const std::int64_t width = call.grid[0];
  const std::int64_t height = call.grid[1];
  const std::int64_t stacks = ceil_div(height, cells.rows);
  const std::int64_t steps = ceil_div(width, cells.step);
  std::atomic<std::uint32_t> failures = 0;
  const auto work = [&](IndexRange rows, IndexRange columns) {
    Memory own;
    std::byte* scratch = scratch_for(scratch_bytes_, own);
    const IndexRange x{columns.begin * cells.step, std::min(columns.end * cells.step, width)};
    for (std::int64_t z = rows.begin / stacks; z * stacks < rows.end; ++z) {
      const IndexRange y{std::max<std::int64_t>(rows.begin - (z * stacks), 0) * cells.rows,
                         std::min((rows.end - (z * stacks)) * cells.rows, height)};
      if (const std::uint32_t found = run_nest(0, call.words.data(), scratch, {x, y, z})) failures |= found;
    }
  };
  // Whole rows are read in the longest runs, so a row is cut only where there are too few of them.
  const std::int64_t grain = grain_for(plan_.cycles_per_cell * cells.step * cells.rows);
  const bool cuts_rows = cells.interchanged || stacks * call.grid[2] < 4 * kTilesPerThread * workers_.threads();
  const Items all_rows{stacks * call.grid[2], std::max<std::int64_t>(grain / steps, 1)};
  workers_.cover(all_rows, {steps, cuts_rows ? grain : steps}, call.shared, work);
  return failures;
}

/// A group's x and y are the y and z of a cell.
std::uint32_t Runner::run_groups(const PreparedLaunch& call) const {
  const auto& tile = plan_.nests.front().kernel.group.tile;
  const Items rows{ceil_div(call.grid[1], tile[1])};
  const Items columns{ceil_div(call.grid[0], tile[0])};
  std::atomic<std::uint32_t> failures = 0;
  const auto work = [&](IndexRange down, IndexRange across) {
    Memory own;
    std::byte* scratch = scratch_for(scratch_bytes_, own);
    for (std::int64_t y = down.begin; y < down.end; ++y)
      failures |= run_nest(0, call.words.data(), scratch, {{0, 1}, across, y});
  };
  workers_.cover(rows, columns, rows.count * columns.count >= kFewestSharedGroups && workers_.threads() > 1, work);
  return failures;
}

std::uint32_t Runner::run_tiled(const PreparedLaunch& call, IndexRange iterations) const {
  const TileShape& shape = plan_.tiled->shape;
  const LoopNest& cells = plan_.nests.front();
  const ir::Coordinates& grid = call.grid;
  const std::int64_t threads = call.shared ? workers_.threads() : 1;
  const std::int64_t wanted = call.shared ? kTilesPerThread * threads : 1;

  // Where each chunk of a loop has something to prepare, a tile is as high as can be. Otherwise it is a band.
  std::int64_t columns = ceil_div(grid[0], shape.columns);
  std::int64_t height = shape.rows;
  if (plan_.tiled->loop_bounds) {
    height = std::max(ceil_div(grid[1], ceil_div(wanted, columns * grid[2])), kFewestStacksInTile * cells.rows);
    height = rounded_up(height, cells.rows);
  }
  const std::int64_t slices = ceil_div(grid[1], height);
  if (columns * slices * grid[2] < wanted) columns = rounded_up(columns, ceil_div(threads, slices * grid[2]));
  std::int64_t width = ceil_div(grid[0], columns);
  if (width > cells.step) width = std::min<std::int64_t>(rounded_up(width, cells.step), shape.columns);

  std::atomic<std::uint32_t> failures = 0;
  const auto work = [&](IndexRange rows, IndexRange across) {
    TileWalker tiles(*this, call, iterations);
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
      const std::int64_t y = row % slices * height;
      for (std::int64_t x = across.begin * width; x < across.end * width; x += width) {
        const Area tile{{x, std::min<std::int64_t>(x + width, grid[0])},
                        {y, std::min<std::int64_t>(y + height, grid[1])},
                        row / slices};
        if (const std::uint32_t found = tiles.run(tile)) failures |= found;
      }
    }
  };
  workers_.cover({slices * grid[2]}, {ceil_div(grid[0], width)}, call.shared, work);
  return failures;
}

}  // namespace polykern::cpu
