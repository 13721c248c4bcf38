#include "backends/cpu/runtime/program.hpp"

#include <fmt/format.h>

#include <new>
#include <span>
#include <utility>

#include "backends/cpu/runtime/buffer.hpp"
#include "backends/cpu/runtime/interpreted.hpp"
#include "backends/cpu/runtime/runner.hpp"
#include "backends/cpu/runtime/threads/lifetime.hpp"
#include "ir/features.hpp"

namespace polykern::cpu {
namespace {

void check(std::uint32_t failures) {
  for (const ir::Failure failure : ir::kFailures) {
    if (((failures >> static_cast<unsigned>(failure)) & 1U) != 0) throw backend::error_for(failure);
  }
}

/// Runs a launch that is not the last, and adds its outputs to the inputs. They live in `memory`.
void fill_scratch(const Routines& routines, LaunchArguments& arguments, std::vector<Memory>& memory, Workers& workers) {
  const LaunchPlan& plan = routines.plan();
  LaunchArguments parts = arguments;
  if (plan.parts > 0) parts.grid[2] = plan.parts;
  const std::vector<std::int64_t> shape(parts.grid.rbegin(), parts.grid.rend());
  const LoopNest& cells = plan.nests.front();
  std::vector<void*> outputs;
  for (std::size_t output = 0; output < cells.own_outputs(); ++output) {
    const auto count = static_cast<std::size_t>(shape[0] * shape[1] * shape[2]);
    outputs.push_back(
        memory.emplace_back(allocate_memory(count * ir::size_of(cells.kernel.outputs[output].element))).get());
    arguments.inputs.push_back({outputs.back(), shape});
  }
  check(run_launch(routines, parts, outputs, workers));
}

}  // namespace

Program::Program(ir::Kernel kernel, const InstructionSet& isa, Optimize optimize, Workers& workers,
                 std::string_view object)
    : CompiledProgram(plan_launches(kernel, isa, optimize), isa, object),
      kernel_(std::move(kernel)),
      may_fail_(ir::features_of(kernel_).may_fail),
      isa_(isa),
      optimize_(optimize),
      workers_(workers) {}

Program* Program::specialized_for(const ir::HostArguments& launch) {
  constexpr double kFewestCycles = 50'000;
  constexpr std::size_t kMostPrograms = 8;
  const double cells = static_cast<double>(launch.grid[0]) * launch.grid[1] * launch.grid[2];
  const bool pays = optimize_ == Optimize::on && cells * plans().front().cycles_per_cell >= kFewestCycles;
  if ((!pays && optimize_ != Optimize::always) || kernel_.scheduled() || libraries_are_gone()) return nullptr;
  const TupleLengths lengths = open_tuple_lengths(kernel_, launch);
  if (lengths.empty()) return nullptr;

  const std::scoped_lock lock(mutex_);
  if (const auto found = specialized_.find(lengths); found != specialized_.end()) return found->second.get();
  if (specialized_.size() == kMostPrograms) return nullptr;
  try {
    auto program = std::make_unique<Program>(with_tuple_lengths(kernel_, lengths), isa_, optimize_, workers_);
    return specialized_.emplace(lengths, std::move(program)).first->second.get();
  } catch (const std::bad_alloc&) {
    // The general program is compiled already, and gives the same results.
    return nullptr;
  }
}

polykern_ticket Program::launch(const backend::Launch& launch) {
  Lists own_lists;
  const std::unique_lock lock(lists_mutex_, std::try_to_lock);
  auto& [arguments, outputs] = lock ? spare_lists_ : own_lists;
  read_launch(kernel_, launch, arguments, outputs);
  arguments.edges.clear();
  if (Program* specialized = specialized_for(arguments)) return specialized->launch(launch);
  for (std::size_t index = 0; index < arguments.inputs.size(); ++index) {
    const auto& input = static_cast<Buffer&>(launch.input(index));
    if (!input.is_borrowed()) continue;
    arguments.edges.resize(index + 1);
    arguments.edges.back() = input.edge_shifts();
  }
  const Memory carried =
      outputs.empty() ? nullptr : stand_in_for(plans().back(), static_cast<Buffer&>(launch.output(0)));
  if (carried) outputs.front() = carried.get();

  const std::vector<Routines>& routines = routines_for(launch, arguments.inputs.size(), outputs.size());
  std::vector<Memory> scratch;
  for (const Routines& earlier : std::span(routines).first(routines.size() - 1))
    fill_scratch(earlier, arguments, scratch, workers_);
  check(run_launch(routines.back(), arguments, outputs, workers_));
  if (carried) launch.output(0).upload(carried.get());
  return next_ticket();
}

std::string Program::summary() {
  const LaunchPlan& first = plans().front();
  const LaunchPlan& last = plans().back();
  std::string text =
      first.parts > 0 ? fmt::format("split into {} parts, {}", first.parts, first.summary) : first.summary;
  if (&last != &first && !last.changes.empty()) text += "; then " + last.summary;
  return text;
}

}  // namespace polykern::cpu
