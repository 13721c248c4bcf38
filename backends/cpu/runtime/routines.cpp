#include "backends/cpu/runtime/routines.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "backends/cpu/schedule/costs.hpp"

namespace polykern::cpu {
namespace {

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

void PreparedLaunch::finish_stores() const {
  if (words[ArgumentLayout::streams()] != 0) std::atomic_thread_fence(std::memory_order_seq_cst);
}

Routines::Routines(const LaunchPlan& plan, const MachineCode& code, std::size_t first_routine) : plan_(plan) {
  for (std::size_t index = 0; index < plan.nests.size(); ++index) {
    const Routine routine = code.routine(first_routine + index);
    entries_.push_back(routine.entry);
    scratch_bytes_ = std::max(scratch_bytes_, routine.scratch_bytes);
  }
  if (!plan.tiled) return;
  for (const HelperKernel& helper : plan.tiled->helpers) {
    for (std::size_t input = helper.first_panel; input < helper.first_panel + helper.kernel.outputs.size(); ++input) {
      const ir::Input& panel = plan.tiled->cells.inputs[input];
      std::int64_t count = 1;
      for (const ir::Bounds axis : panel.shape) count *= axis.high;
      const auto bytes = static_cast<std::size_t>(
          rounded_up(static_cast<std::int64_t>(ir::size_of(panel.element)) * count, kAlignment));
      const bool shared = !helper.follows_rows();
      std::size_t& used = shared ? shared_bytes_ : scratch_bytes_;
      panels_.push_back({input, static_cast<std::uint64_t>(count), used, shared});
      used += bytes;
    }
  }
}

PreparedLaunch Routines::prepare(const LaunchArguments& launch, const std::vector<void*>& outputs) const {
  const LoopNest& cells = plan_.nests.front();
  const ir::Kernel& kernel = cells.kernel;
  const ArgumentLayout layout(kernel);
  PreparedLaunch call{.grid = plan_.grid.value_or(launch.grid), .words = std::vector<std::uint64_t>(layout.size())};
  for (const RowMerge merge : plan_.merges)
    call.grid = {static_cast<std::int32_t>(cells_for_row(merge, call.grid[0]) * call.grid[1]), call.grid[2], 1};
  std::vector<std::uint64_t>& words = call.words;
  const double cell_count = static_cast<double>(call.grid[0]) * call.grid[1] * call.grid[2];
  call.cycles = cell_count * plan_.cycles_per_cell;

  std::ranges::copy(call.grid, &words[ArgumentLayout::grid(0)]);
  const auto is_aligned = [](const void* output) { return word_for(output) % kAlignment == 0; };
  words[ArgumentLayout::streams()] =
      cells.streams.high > 0 && cells.streams_for(call.grid[0], cell_count) && std::ranges::all_of(outputs, is_aligned)
          ? 1
          : 0;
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

  call.iterations = leading_iterations(*plan_.tiled, launch, call.grid);
  std::ranges::copy(call.grid, &words[layout.scalar(plan_.tiled->index_of(TileScalar::width))]);
  if (const std::optional<std::uint32_t> carry = plan_.tiled->carry) {
    auto count = static_cast<std::uint64_t>(kernel.inputs[*carry].shape.back().high);
    for (std::size_t place = 0; const std::uint32_t axis : axes_of(kernel.outputs.front()))
      count *= words[ArgumentLayout::input_length(*carry, place++)] = words[ArgumentLayout::grid(axis)];
    words[ArgumentLayout::input_address(*carry)] = words[layout.output_address(0)];
    words[ArgumentLayout::input_count(*carry)] = count;
  }
  return call;
}

std::uint32_t Routines::run(std::size_t index, const std::uint64_t* words, std::byte* scratch, const Area& area) const {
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

}  // namespace polykern::cpu
