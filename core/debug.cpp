#include "core/debug.hpp"

#include "core/access.hpp"
#include "core/launch.hpp"
#include "core/reference.hpp"
#include "ir/atomics.hpp"

namespace polykern::core {
namespace {

constexpr auto kSomewhere = "an index is out of range, or a loop passes its limit, in a cell that cannot be named: ";

}  // namespace

void locate_failure(const ir::Kernel& kernel, Call& call) {
  if (!kernel.native_source.empty())
    throw InvalidError(std::string(kSomewhere) + "give each native function a portable body to find it");
  std::vector<std::unique_ptr<const Buffer>> scratch;
  const auto add_scratch = [&](DType dtype, const Shape& shape) {
    return scratch.emplace_back(std::make_unique<const Buffer>(host(), dtype, shape.count()))->block();
  };

  const std::vector<std::uint32_t> changed = ir::changed_inputs(kernel);
  BoundInputs inputs(call, host(), changed);
  for (const std::uint32_t input : changed) {
    const Tensor& tensor = *call.inputs[input];
    const Block copy = add_scratch(tensor.dtype(), tensor.shape());
    detail::Access::storage(tensor).read(copy.address);
    inputs.set(input, copy.buffer);
  }
  std::vector<void*> outputs;
  outputs.reserve(kernel.outputs.size());
  for (const ir::Output& output : kernel.outputs)
    outputs.push_back(add_scratch(static_cast<DType>(output.element), shape_of(output, call)).address);

  ir::interpret(kernel, host_arguments(kernel, inputs.launch(nullptr)), outputs);
  throw InvalidError(std::string(kSomewhere) + "it depends on the backend's rounding, or on its order of the cells");
}

}  // namespace polykern::core
