#include "backends/cpu/runtime/program.hpp"

#include <fmt/format.h>

#include <utility>

#include "backends/cpu/runtime/buffer.hpp"
#include "backends/cpu/runtime/interpreted.hpp"
#include "backends/cpu/runtime/runner.hpp"
#include "ir/features.hpp"

namespace polykern::cpu {
namespace {

void check(std::uint32_t failures) {
  for (const ir::Failure failure : ir::kFailures) {
    if (((failures >> static_cast<unsigned>(failure)) & 1U) != 0) throw backend::error_for(failure);
  }
}

/// Runs the first of two launches, and adds its outputs to the inputs. They live in what it returns.
std::vector<Memory> compute_parts(const Routines& routines, LaunchArguments& arguments, Workers& workers) {
  const LaunchPlan& plan = routines.plan();
  LaunchArguments parts = arguments;
  parts.grid[2] = plan.depth;
  const std::vector<std::int64_t> shape(parts.grid.rbegin(), parts.grid.rend());
  const LoopNest& cells = plan.nests.front();
  std::vector<Memory> memory;
  std::vector<void*> outputs;
  for (std::size_t output = 0; output < cells.own_outputs(); ++output) {
    const auto count = static_cast<std::size_t>(shape[0] * shape[1] * shape[2]);
    outputs.push_back(
        memory.emplace_back(allocate_memory(count * ir::size_of(cells.kernel.outputs[output].element))).get());
    arguments.inputs.push_back({outputs.back(), shape});
  }
  check(run_launch(routines, parts, outputs, workers));
  return memory;
}

}  // namespace

Program::Program(const ir::Kernel& kernel, std::vector<LaunchPlan> plans, const InstructionSet& isa, Workers& workers,
                 std::string_view object)
    : CompiledProgram(std::move(plans), isa, object),
      interface_{.inputs = kernel.inputs, .scalars = kernel.scalars, .outputs = kernel.outputs},
      may_fail_(ir::features_of(kernel).may_fail),
      workers_(workers) {}

polykern_ticket Program::launch(const backend::Launch& launch) {
  LaunchArguments arguments{arguments_of(interface_, launch)};
  for (std::size_t index = 0; index < arguments.inputs.size(); ++index) {
    const auto& input = static_cast<Buffer&>(launch.input(index));
    if (!input.is_borrowed()) continue;
    arguments.edges.resize(index + 1);
    arguments.edges.back() = input.edge_shifts();
  }
  std::vector<void*> outputs = outputs_of(interface_, launch);
  const Memory carried =
      outputs.empty() ? nullptr : stand_in_for(plans().back(), static_cast<Buffer&>(launch.output(0)));
  if (carried) outputs.front() = carried.get();

  const std::vector<Routines>& routines = routines_for(launch, arguments.inputs.size(), outputs.size());
  const std::vector<Memory> parts =
      routines.size() > 1 ? compute_parts(routines.front(), arguments, workers_) : std::vector<Memory>();
  check(run_launch(routines.back(), arguments, outputs, workers_));
  if (carried) launch.output(0).upload(carried.get());
  return next_ticket();
}

std::string Program::summary() {
  const LaunchPlan& first = plans().front();
  return plans().size() > 1 ? fmt::format("split into {} parts, {}", first.depth, first.summary) : first.summary;
}

}  // namespace polykern::cpu
