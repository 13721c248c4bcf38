#include "backends/cpu/runtime/interpreted.hpp"

namespace polykern::cpu {

void read_launch(const ir::Kernel& kernel, const backend::Launch& launch, ir::HostArguments& arguments,
                 std::vector<void*>& outputs) {
  arguments.grid = launch.grid();
  arguments.inputs.resize(kernel.inputs.size());
  arguments.scalars.resize(kernel.scalars.size());
  outputs.resize(kernel.outputs.size());
  for (std::size_t index = 0; auto& [data, shape] : arguments.inputs) {
    data = launch.input(index).host_address();
    shape.assign(launch.shape(index), launch.shape(index) + kernel.inputs[index].shape.size());
    ++index;
  }
  for (std::size_t index = 0; std::uint64_t& bits : arguments.scalars) bits = launch.scalar(index++);
  for (std::size_t index = 0; void*& address : outputs) address = launch.output(index++).host_address();
}

polykern_ticket InterpretedProgram::launch(const backend::Launch& launch) try {
  ir::HostArguments arguments;
  std::vector<void*> outputs;
  read_launch(kernel_, launch, arguments, outputs);
  ir::interpret(kernel_, arguments, outputs);
  return {};
} catch (const ir::CellFailure& error) {
  throw backend::error_for(error.failure);
}

}  // namespace polykern::cpu
