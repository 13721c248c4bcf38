#include "backends/cpu/runtime/fused_program.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "backends/cpu/schedule/costs.hpp"

namespace polykern::cpu {
namespace {

std::size_t bytes_in(const ir::Tensor& tensor, const std::vector<std::uint64_t>& scalars) {
  std::size_t bytes = ir::size_of(tensor.element);
  for (const ir::ScalarId axis : tensor.shape) bytes *= scalars[axis];
  return bytes;
}

}  // namespace

FusedProgram::FusedProgram(StripPlan plan, const InstructionSet& isa, Workers& workers, std::string_view object)
    : CompiledProgram(std::exchange(plan.launches, {}), isa, object), plan_(std::move(plan)), workers_(workers) {}

polykern_ticket FusedProgram::launch(const backend::Launch& launch) {
  const ir::Program& program = plan_.program;
  std::vector<std::uint64_t> scalars(program.scalars.size());
  for (std::size_t index = 0; std::uint64_t& bits : scalars) bits = launch.scalar(index++);
  std::vector<Buffer*> buffers(program.tensors.size());
  for (std::size_t index = 0; const ir::TensorId tensor : program.inputs)
    buffers[tensor] = &static_cast<Buffer&>(launch.input(index++));
  for (std::size_t index = 0; const ir::TensorId tensor : program.outputs)
    buffers[tensor] = &static_cast<Buffer&>(launch.output(index++));

  std::vector<StoredTensor> stored(buffers.size());
  std::ranges::transform(buffers, stored.begin(), [](Buffer* buffer) {
    return buffer != nullptr ? StoredTensor{buffer->host_address(), buffer->edge_shifts()} : StoredTensor{};
  });
  std::vector<std::pair<ir::TensorId, Memory>> stand_ins;
  for (std::size_t index = 0; const StagePlan& stage : plan_.stages) {
    const std::vector<ir::TensorId>& results = program.stages[index++].outputs;
    for (const ir::TensorId tensor : stage.window ? std::span<const ir::TensorId>() : results) {
      Memory memory;
      if (buffers[tensor] == nullptr) {
        // Without a window, even an output that nobody wants needs somewhere to go.
        memory = allocate_memory(bytes_in(program.tensors[tensor], scalars));
      } else if (tensor == results.front()) {
        memory = stand_in_for(plans()[stage.launch], *buffers[tensor]);
      }
      if (memory) stored[tensor] = {stand_ins.emplace_back(tensor, std::move(memory)).second.get()};
    }
  }

  run({plan_, routines_for(launch, program.inputs.size(), program.outputs.size()), scalars, stored});
  for (const auto& [tensor, memory] : stand_ins) {
    if (buffers[tensor] != nullptr) buffers[tensor]->upload(memory.get());
  }
  return next_ticket();
}

void FusedProgram::run(const StripLaunch& strips) {
  // A run is several times as long as what it computes again at its start.
  constexpr std::int64_t kLeadsInRun = 4;
  const std::int64_t threads = workers_.are_worth_waking(strips.cycles) ? workers_.threads() : 1;
  const std::int64_t fewest = std::clamp<std::int64_t>(kLeadsInRun * strips.lead, 1, ceil_div(strips.count, threads));
  workers_.divide({.count = strips.count, .grain = fewest, .parts = 2}, threads > 1, [&](Runs runs) {
    StripWalker walker(strips);
    for (const IndexRange run : runs) walker.run(run);
    for (const StripLaunch::Stage& stage : strips.stages) stage.call.finish_stores();
  });
}

}  // namespace polykern::cpu
