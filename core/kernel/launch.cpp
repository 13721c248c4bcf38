#include "core/kernel/launch.hpp"

#include <algorithm>

#include "core/access.hpp"
#include "core/kernel/changed_inputs.hpp"

namespace polykern::core {
using detail::Access;

const ir::Output& output_of(const ir::Kernel& kernel, std::size_t index) {
  static const auto* const kZeros = new ir::Output;
  return kernel.outputs.empty() ? *kZeros : kernel.outputs[index];
}

Shape shape_of(const ir::Output& output, Call& call) {
  if (output.cell_shape.empty()) return call.cells;
  auto sizes = call.list<std::int64_t>(call.cells.rank() + output.cell_shape.size());
  sizes.assign(call.cells.begin(), call.cells.end());
  sizes.insert(sizes.end(), output.cell_shape.begin(), output.cell_shape.end());
  return Shape(sizes);
}

Results launch(const Definition& definition, const ir::Kernel& kernel, const DeviceProgram& program,
               const std::shared_ptr<OpenDevice>& device, Call& call) {
  BoundInputs inputs(call, device, program.changed_inputs);
  auto shapes = call.list<Shape>(kernel.outputs.size());
  auto buffers = call.list<SharedBuffer>(kernel.outputs.size());
  auto outputs = call.list<polykern_buffer*>(kernel.outputs.size());
  for (const ir::Output& output : kernel.outputs) {
    shapes.push_back(shape_of(output, call));
    const bool in_place = buffers.empty() && call.destination && !program.may_fail;
    SharedBuffer buffer = in_place ? borrow(device, *call.destination) : nullptr;
    if (!buffer)
      buffer = std::make_shared<const Buffer>(device, static_cast<DType>(output.element), shapes.back().count());
    buffers.push_back(std::move(buffer));
    outputs.push_back(buffers.back()->block().buffer);
  }

  const bool immediate =
      std::ranges::any_of(buffers, [](const SharedBuffer& buffer) { return buffer->block().address != nullptr; });
  Timestamp timestamp = 0;
  if (call.cells.count() > 0) {
    ChangedInputs changes(definition, call, program, device, inputs);
    try {
      timestamp = device->launch(program, inputs.launch(outputs.data()), immediate || changes.addressable());
    } catch (const std::exception& error) {
      changes.abandon(error.what());
      throw;
    }
    changes.commit(timestamp);
  }

  if (kernel.outputs.empty()) {
    return {Access::tensor(std::make_shared<Storage>(DType::f32, call.cells.count()), call.cells, DType::f32)};
  }
  return results_of(*definition.source, call, [&](std::size_t index) {
    return Access::tensor(std::make_shared<Storage>(std::move(buffers[index]), timestamp), shapes[index],
                          static_cast<DType>(kernel.outputs[index].element));
  });
}

}  // namespace polykern::core
