#include "backends/cpu/runtime/strip_launch.hpp"

#include <algorithm>
#include <new>
#include <numeric>

#include "backends/cpu/runtime/tile_walker.hpp"
#include "backends/cpu/schedule/costs.hpp"

namespace polykern::cpu {
namespace {

LaunchArguments arguments_of(const ir::Program& program, const ir::Stage& stage,
                             const std::vector<std::uint64_t>& scalars, const std::vector<StoredTensor>& stored) {
  LaunchArguments arguments;
  std::ranges::transform(stage.grid, arguments.grid.begin(),
                         [&](ir::ScalarId id) { return static_cast<std::int32_t>(scalars[id]); });
  for (const ir::TensorId tensor : stage.inputs) {
    ir::HostInput& input = arguments.inputs.emplace_back(stored[tensor].address);
    for (const ir::ScalarId axis : program.tensors[tensor].shape)
      input.shape.push_back(static_cast<std::int64_t>(scalars[axis]));
    arguments.edges.push_back(stored[tensor].edges);
  }
  for (const ir::ScalarId id : stage.scalars) arguments.scalars.push_back(scalars[id]);
  return arguments;
}

/// Gives the stage its strides and its outputs, whose places are still to be found.
void measure_windows(StripLaunch::Stage& stage, const Window& window, const ir::Stage& written,
                     const std::vector<StoredTensor>& stored) {
  constexpr double kMostCells = 0x1p40;
  std::int64_t stride = 1;
  std::int64_t cells = 1;
  for (std::size_t axis = 0; axis < stage.grid.size(); ++axis) {
    const std::int64_t extent = window.axes.at(axis).extent != 0 ? window.axes.at(axis).extent : stage.grid.at(axis);
    if (static_cast<double>(stride) * static_cast<double>(extent) > kMostCells) throw std::bad_alloc();
    stage.strides.at(axis) = stride;
    cells += (std::min(extent, stage.grid.at(axis)) - 1) * stride;
    stride *= extent;
  }
  for (std::size_t index = 0; const ir::Output& output : written.kernel->outputs) {
    stage.outputs.push_back({.cell_bytes = static_cast<std::int64_t>(output.components() * ir::size_of(output.element)),
                             .count = static_cast<std::uint64_t>(cells) * output.components(),
                             .stored = static_cast<std::byte*>(stored[written.outputs[index++]].address)});
  }
}

std::size_t in_lines(std::size_t bytes) { return (bytes + kAlignment - 1) / kAlignment * kAlignment; }

/// Lays out the windows, each with room around it for the loads that overshoot, and gives the bytes of them all.
std::size_t place_windows(const StripPlan& plan, std::vector<StripLaunch::Stage>& stages) {
  const ir::Program& program = plan.program;
  const auto for_each_window = [&](const auto& visit) {
    for (std::size_t stage = 0; stage < stages.size(); ++stage) {
      for (std::size_t output = 0; StripLaunch::Held & held : stages[stage].outputs)
        visit(held, program.stages[stage].outputs[output++]);
    }
  };
  std::vector<std::size_t> starts(program.tensors.size() + 1);
  for_each_window([&](StripLaunch::Held& held, ir::TensorId tensor) {
    held.place = in_lines(kPadding + static_cast<std::size_t>(kOvershoot * held.cell_bytes));
    std::size_t& size = starts[*plan.memory_of[tensor] + 1];
    size = std::max(size, in_lines(held.count * ir::size_of(program.tensors[tensor].element)) + (2 * held.place));
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for_each_window([&](StripLaunch::Held& held, ir::TensorId tensor) { held.place += starts[*plan.memory_of[tensor]]; });
  return starts.back();
}

std::vector<StripLaunch::Source> sources_of(const ir::Program& program, const ir::Uses& uses, const ir::Stage& reader,
                                            const std::vector<StripLaunch::Stage>& stages) {
  std::vector<StripLaunch::Source> sources;
  for (std::size_t input = 0; input < reader.inputs.size(); ++input) {
    const std::optional<std::size_t> producer = uses.producer[reader.inputs[input]];
    if (!producer) continue;
    const std::vector<ir::TensorId>& made = program.stages[*producer].outputs;
    const auto output = static_cast<std::size_t>(std::ranges::find(made, reader.inputs[input]) - made.begin());
    sources.push_back({input, *producer, stages[*producer].outputs[output]});
  }
  return sources;
}

}  // namespace

StripLaunch::StripLaunch(const StripPlan& chosen, const std::vector<Routines>& routines,
                         const std::vector<std::uint64_t>& scalars, const std::vector<StoredTensor>& stored)
    : plan(chosen), ranges(plan.cuts.size(), 1) {
  const ir::Program& program = plan.program;
  const ir::Uses uses(program);
  for (std::size_t index = 0; const ir::Stage& written : program.stages) {
    const auto& [launch, window] = plan.stages[index];
    const LaunchArguments arguments = arguments_of(program, written, scalars, stored);
    std::vector<void*> outputs(written.outputs.size());
    std::ranges::transform(written.outputs, outputs.begin(), [&](ir::TensorId id) { return stored[id].address; });
    Stage& stage = stages.emplace_back(&routines[launch], routines[launch].prepare(arguments, outputs));
    std::ranges::copy(arguments.grid, stage.grid.begin());
    if (window) measure_windows(stage, *window, written, stored);
    cycles += stage.call.cycles;
    for (const StripInput& read : plan.prefetched) {
      if (read.stage != index) continue;
      const std::size_t element_bytes = ir::size_of(written.kernel->inputs[read.input].element);
      prefetched.emplace_back(read, arguments.inputs[read.input], element_bytes, plan.cuts);
    }
    ++index;
  }

  bytes = window_bytes = place_windows(plan, stages);
  for (std::size_t index = 0; Stage & stage : stages) {
    stage.sources = sources_of(program, uses, program.stages[index], stages);
    stage.sets = TileWalker::sets_for(*stage.routines, stage.call, stage.call.grid[0]);
    stage.scratch = bytes;
    bytes += stage.routines->scratch_bytes(stage.sets) + kPadding;
    for (std::size_t cut = 0; cut < ranges.size(); ++cut) {
      const Span& span = plan.cuts[cut].spans[index];
      const std::int64_t cells = plan.cuts[cut].tile * span.scale;
      if (plan.cuts[cut].slides) lead = std::max(lead, ceil_div(span.halo(), cells));
      if (gives_output(uses, program.stages[index]))
        ranges[cut] = std::max(ranges[cut], ceil_div(stage.grid.at(span.axis), cells));
    }
    ++index;
  }
  for (const std::int64_t along : ranges) count *= along;
}

}  // namespace polykern::cpu
