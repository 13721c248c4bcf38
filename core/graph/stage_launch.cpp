#include "core/graph/stage_launch.hpp"

#include <algorithm>

#include "core/kernel/launch.hpp"
#include "core/process/log.hpp"

namespace polykern::core {
namespace {

void launch_on(const std::shared_ptr<OpenDevice>& device, const DeviceProgram& code, const ir::Program& program,
               const ir::Stage& stage, Frame& frame) {
  std::vector<SharedBuffer> buffers;
  buffers.reserve(stage.inputs.size() + stage.outputs.size());
  std::vector<std::array<std::int64_t, ir::kMaxRank>> shapes(stage.inputs.size());
  std::vector<polykern_input> inputs;
  inputs.reserve(stage.inputs.size());
  const auto size = [&](ir::ScalarId id) { return static_cast<std::int32_t>(frame.scalars[id]); };
  for (const ir::TensorId input : stage.inputs) {
    std::array<std::int64_t, ir::kMaxRank>& shape = shapes[inputs.size()];
    std::ranges::transform(program.tensors[input].shape, shape.begin(), size);
    inputs.push_back({buffers.emplace_back(frame.storages[input]->on(device))->block().buffer, shape.data()});
  }
  std::vector<polykern_buffer*> outputs;
  outputs.reserve(stage.outputs.size());
  for (const ir::TensorId output : stage.outputs) {
    const auto& [element, shape] = program.tensors[output];
    std::size_t count = 1;
    for (const ir::ScalarId axis : shape) count *= static_cast<std::size_t>(size(axis));
    buffers.push_back(std::make_shared<const DeviceBuffer>(device, static_cast<DType>(element), count));
    outputs.push_back(buffers.back()->block().buffer);
  }
  std::vector<std::uint64_t> scalars(stage.scalars.size());
  std::ranges::transform(stage.scalars, scalars.begin(), [&](ir::ScalarId id) { return frame.scalars[id]; });

  const polykern_launch given{.size = sizeof(polykern_launch),
                              .grid = {size(stage.grid[0]), size(stage.grid[1]), size(stage.grid[2])},
                              .inputs = inputs.data(),
                              .scalars = scalars.data(),
                              .outputs = outputs.data()};
  std::size_t bytes = 0;
  for (const SharedBuffer& buffer : buffers) bytes += buffer->block().bytes();
  const Timestamp timestamp = device->launch(code, given, buffers.back()->block().address != nullptr, bytes);
  for (std::size_t index = inputs.size(); const ir::TensorId output : stage.outputs)
    frame.storages[output] = std::make_shared<Storage>(std::move(buffers[index++]), timestamp);
}

bool launch_on_best(const Route& route, const Plan& plan, const PlannedStage& planned, Frame& frame) {
  std::vector<Fallback> reasons;
  bool has_other_way = false;  // A fault is not tried again in another form, unless there is another device for that.
  std::size_t rank = 0;
  while (Candidate* candidate = route.at(rank++)) {
    if (!planned.code->is_for(*candidate)) {
      has_other_way = true;
      if (reasons.empty()) continue;
      break;
    }
    bool failed = false;
    const Reason reason = attempt(*candidate, [&]() -> Reason {
      const Compiled& compiled = planned.code->compiled_on(*candidate->device());
      const auto run = [&] { launch_on(candidate->device(), *compiled.program, plan.program, planned.stage, frame); };
      failed = compiled.program && meets_problem(planned.stage.problem, run);
      return compiled.reason;
    });
    // The parts tell which of the outputs are errors, and why.
    if (failed && !planned.parts.empty()) return false;
    if (failed) {
      for (const ir::TensorId output : planned.stage.outputs)
        frame.storages[output] = failed_storage(planned.stage.problem);
    }
    if (!reason) return true;
    reasons.push_back({candidate->name(), *reason});
    has_other_way = has_other_way || !reasons.back().is_fault();
  }
  if (planned.parts.empty() || !has_other_way) decline(reasons);
  log_info("{} fused stages run one by one: {}", planned.parts.size(), reasons.front().reason);
  return false;
}

}  // namespace

bool launch(const Route& route, const Plan& plan, const PlannedStage& planned, Frame& frame) {
  return on_behalf_of(plan.device->subject(planned.name), [&] { return launch_on_best(route, plan, planned, frame); });
}

}  // namespace polykern::core
