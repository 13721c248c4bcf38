#include "backends/cpu/runtime/interpreted.hpp"

#include <utility>

namespace polykern::cpu {
namespace {

class Interpreted final : public backend::Program {
 public:
  explicit Interpreted(ir::Kernel kernel) : kernel_(std::move(kernel)) {}

  polykern_ticket launch(const backend::Launch& launch) override try {
    ir::interpret(kernel_, arguments_of(kernel_, launch), outputs_of(kernel_, launch));
    return {};
  } catch (const ir::CellFailure& error) {
    throw backend::error_for(error.failure);
  }

  std::string summary() override { return "interpreted, since the process is exiting"; }

 private:
  ir::Kernel kernel_;
};

}  // namespace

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

std::unique_ptr<backend::Program> interpreted(ir::Kernel kernel) {
  return std::make_unique<Interpreted>(std::move(kernel));
}

}  // namespace polykern::cpu
