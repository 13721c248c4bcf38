#include "backends/cpu/runtime/program.hpp"

#include <fmt/format.h>

#include <atomic>
#include <utility>

#include "backends/cpu/runtime/buffer.hpp"
#include "backends/cpu/runtime/interpreted.hpp"
#include "backends/cpu/runtime/lifetime.hpp"
#include "ir/features.hpp"

namespace polykern::cpu {
namespace {

void check(std::uint32_t failures) {
  for (const ir::Failure failure : ir::kFailures) {
    if (((failures >> static_cast<unsigned>(failure)) & 1U) != 0) throw backend::error_for(failure);
  }
}

/// Runs the first of two launches, and adds its outputs to the inputs. They live in what it returns.
std::vector<Memory> compute_parts(const LaunchPlan& plan, const Runner& runner, LaunchArguments& arguments) {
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
  check(runner.run(parts, outputs));
  return memory;
}

}  // namespace

Program::CompiledPlans::CompiledPlans(std::vector<LaunchPlan> chosen, const InstructionSet& isa, Workers& workers,
                                      std::string_view saved)
    : plans(std::move(chosen)), object(saved.empty() ? compile(plans, isa) : saved), code(object) {
  for (std::size_t routine = 0; const LaunchPlan& plan : plans) {
    runners.emplace_back(plan, code, routine, workers);
    routine += plan.nests.size();
  }
  watch_libraries();
}

Program::Program(const ir::Kernel& kernel, std::vector<LaunchPlan> plans, const InstructionSet& isa, Workers& workers,
                 std::string_view object)
    : interface_{.inputs = kernel.inputs, .scalars = kernel.scalars, .outputs = kernel.outputs},
      may_fail_(ir::features_of(kernel).may_fail),
      isa_(isa),
      workers_(workers),
      usual_(std::move(plans), isa, workers, object) {}

const Program::CompiledPlans& Program::for_borrowed() {
  const std::scoped_lock lock(mutex_);
  if (borrowing_) return *borrowing_;
  std::vector<LaunchPlan> plans = usual_.plans;
  for (LaunchPlan& plan : plans) {
    for (LoopNest& nest : plan.nests) {
      nest.borrows = true;
      nest.streams.low = 0;
    }
  }
  borrowing_ = std::make_unique<const CompiledPlans>(std::move(plans), isa_, workers_);
  return *borrowing_;
}

polykern_ticket Program::launch(const backend::Launch& launch) {
  LaunchArguments arguments{arguments_of(interface_, launch)};
  for (std::size_t index = 0; index < arguments.inputs.size(); ++index) {
    const auto& input = static_cast<Buffer&>(launch.input(index));
    if (!input.is_borrowed()) continue;
    arguments.edges.resize(index + 1);
    arguments.edges.back() = input.edge_shifts();
  }
  std::vector<void*> outputs = outputs_of(interface_, launch);
  bool borrows = !arguments.edges.empty();
  for (std::size_t index = 0; index < outputs.size(); ++index)
    borrows = borrows || static_cast<Buffer&>(launch.output(index)).is_borrowed();

  // An output that carries a loop's variables is loaded as it changes, which a copy of its edges would not follow.
  Memory carried;
  const std::optional<TiledKernel>& tiled = usual_.plans.back().tiled;
  if (tiled && tiled->carry && static_cast<Buffer&>(launch.output(0)).is_borrowed()) {
    carried = allocate_memory(static_cast<Buffer&>(launch.output(0)).bytes());
    outputs.front() = carried.get();
  }

  const CompiledPlans& compiled = borrows ? for_borrowed() : usual_;
  const std::vector<Memory> parts = compiled.plans.size() > 1
                                        ? compute_parts(compiled.plans.front(), compiled.runners.front(), arguments)
                                        : std::vector<Memory>();
  check(compiled.runners.back().run(arguments, outputs));
  if (carried) launch.output(0).upload(carried.get());
  static std::atomic<std::uint64_t> launches = 0;
  return {.id = ++launches, .must_wait = 0};
}

const char* Program::generated_code() {
  std::call_once(listed_, [&] { listing_ = listing(usual_.plans, isa_); });
  return listing_.c_str();
}

std::string Program::summary() {
  const LaunchPlan& first = usual_.plans.front();
  return usual_.plans.size() > 1 ? fmt::format("split into {} parts, {}", first.depth, first.summary) : first.summary;
}

}  // namespace polykern::cpu
