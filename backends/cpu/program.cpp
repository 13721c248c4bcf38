#include "backends/cpu/program.hpp"

#include <fmt/core.h>

#include <atomic>
#include <utility>

#include "backends/cpu/buffer.hpp"
#include "ir/features.hpp"

namespace polykern::cpu {
namespace {

void check(std::uint32_t failures) {
  for (const ir::Failure failure : {ir::Failure::loop_limit, ir::Failure::loop_cut_short}) {
    if (((failures >> static_cast<unsigned>(failure)) & 1U) != 0) throw backend::error_for(failure);
  }
}

/// Runs the first of two launches, and adds its outputs to the inputs. They live in what it returns.
std::vector<Memory> compute_parts(const Plan& plan, const Runner& runner, ir::HostArguments& arguments) {
  ir::HostArguments parts = arguments;
  parts.grid[2] = plan.depth;
  const std::vector<std::int64_t> shape(parts.grid.rbegin(), parts.grid.rend());
  const Sweep& cells = plan.sweeps.front();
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

Program::Program(const ir::Kernel& kernel, std::vector<Plan> plans, const Target& target, Workers& workers,
                 std::string_view object)
    : interface_{.inputs = kernel.inputs, .scalars = kernel.scalars, .outputs = kernel.outputs},
      may_fail_(ir::features_of(kernel).may_fail),
      target_(target),
      plans_(std::move(plans)),
      object_(object.empty() ? compile(plans_, target) : object),
      code_(object_) {
  for (std::size_t routine = 0; const Plan& plan : plans_) {
    runners_.emplace_back(plan, code_, routine, workers);
    routine += plan.sweeps.size();
  }
}

polykern_ticket Program::launch(const backend::Launch& launch) {
  ir::HostArguments arguments{.grid = launch.grid(),
                              .inputs = std::vector<ir::HostInput>(interface_.inputs.size()),
                              .scalars = std::vector<std::uint64_t>(interface_.scalars.size())};
  for (std::size_t index = 0; auto& [data, shape] : arguments.inputs) {
    data = launch.input(index).host_address();
    shape.assign(launch.shape(index), launch.shape(index) + interface_.inputs[index].shape.size());
    ++index;
  }
  for (std::size_t index = 0; std::uint64_t& bits : arguments.scalars) bits = launch.scalar(index++);
  std::vector<void*> outputs(interface_.outputs.size());
  for (std::size_t index = 0; void*& address : outputs) address = launch.output(index++).host_address();

  const std::vector<Memory> parts =
      plans_.size() > 1 ? compute_parts(plans_.front(), runners_.front(), arguments) : std::vector<Memory>();
  check(runners_.back().run(arguments, outputs));
  static std::atomic<std::uint64_t> launches = 0;
  return {.id = ++launches, .must_wait = 0};
}

const char* Program::generated_code() {
  std::call_once(listed_, [&] { listing_ = listing(plans_, target_); });
  return listing_.c_str();
}

std::string Program::schedule() {
  const Plan& first = plans_.front();
  return plans_.size() > 1 ? fmt::format("split into {} parts, {}", first.depth, first.summary) : first.summary;
}

}  // namespace polykern::cpu
