#include "backends/cpu/runtime/interpreted.hpp"

namespace polykern::cpu {

ir::HostArguments arguments_of(const ir::Kernel& kernel, const backend::Launch& launch) {
  ir::HostArguments arguments{.grid = launch.grid(),
                              .inputs = std::vector<ir::HostInput>(kernel.inputs.size()),
                              .scalars = std::vector<std::uint64_t>(kernel.scalars.size())};
  for (std::size_t index = 0; auto& [data, shape] : arguments.inputs) {
    data = launch.input(index).host_address();
    shape.assign(launch.shape(index), launch.shape(index) + kernel.inputs[index].shape.size());
    ++index;
  }
  for (std::size_t index = 0; std::uint64_t& bits : arguments.scalars) bits = launch.scalar(index++);
  return arguments;
}

std::vector<void*> outputs_of(const ir::Kernel& kernel, const backend::Launch& launch) {
  std::vector<void*> outputs(kernel.outputs.size());
  for (std::size_t index = 0; void*& address : outputs) address = launch.output(index++).host_address();
  return outputs;
}

polykern_ticket InterpretedProgram::launch(const backend::Launch& launch) try {
  ir::interpret(kernel_, arguments_of(kernel_, launch), outputs_of(kernel_, launch));
  return {};
} catch (const ir::CellFailure& error) {
  throw backend::error_for(error.failure);
}

}  // namespace polykern::cpu
