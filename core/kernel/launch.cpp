#include "core/kernel/launch.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "core/access.hpp"
#include "core/process/subject.hpp"

namespace polykern::core {
namespace {

using detail::Access;

/// The name of the parameter whose argument is this input.
const std::string& parameter_for(const Definition& definition, const Call& call, std::size_t input) {
  std::size_t index = 0;
  while (!call.kinds[index].is_tensor() || input-- > 0) ++index;
  return definition.source->parameters[index].name;
}

/// Holds each tensor that the program changes against all other use, which gives the call its place in order. Their
/// buffers go into `inputs`, which has bound the others already, so that those see the old numbers.
std::vector<Storage::Change> begin_changes(const Definition& definition, const Call& call, const DeviceProgram& program,
                                           const std::shared_ptr<OpenDevice>& device, BoundInputs& inputs) {
  // All threads lock in the order of the addresses, so none can wait for another that waits for it.
  std::map<Storage*, std::uint32_t> storages;
  bool may_corrupt = program.may_fail;
  for (const std::uint32_t input : program.changed_inputs) {
    Storage& storage = Access::storage(*call.inputs[input]);
    if (storage.copies_a_range) {
      throw InvalidError(fmt::format(
          "argument '{}' is writable, and a range is copied, so nothing would show the change; pass a Tensor",
          parameter_for(definition, call, input)));
    }
    if (call.inputs[input]->dtype() == DType::boolean && !definition.source->stores_booleans) {
      throw InvalidError(
          fmt::format("argument '{}' is writable, and a kernel could store any byte in it, so it cannot "
                      "hold booleans; pass a tensor of u8",
                      parameter_for(definition, call, input)));
    }
    for (const auto& [other, its_input] : storages) {
      if (!storage.aliases(*other)) continue;
      throw InvalidError(
          fmt::format("arguments '{}' and '{}' are both writable, and are one tensor or share memory; pass it once",
                      parameter_for(definition, call, its_input), parameter_for(definition, call, input)));
    }
    storages.emplace(&storage, input);
    // Borrowed memory has no old version for another argument to go on showing.
    may_corrupt = may_corrupt || (storage.borrowed() && call.uses_of(storage) > 1);
  }
  std::vector<Storage::Change> changes;
  changes.reserve(storages.size());
  for (const auto& [storage, input] : storages) {
    inputs.set(input, changes.emplace_back(*storage, device, may_corrupt, call.view_of(input)).block().buffer);
  }
  return changes;
}

/// A view counts as its own elements, or as those of its base if it repeats them.
std::size_t bytes_of(const Call& call, std::span<const SharedBuffer> outputs) {
  std::size_t bytes = 0;
  for (std::size_t index = 0; const Tensor* input : call.inputs)
    bytes += std::min(input->shape().count(), call.bound_shape(index++).count()) * size_of(input->dtype());
  for (const SharedBuffer& output : outputs) bytes += output->block().bytes();
  return bytes;
}

}  // namespace

const ir::Output& output_of(const ir::Kernel& kernel, std::size_t index) {
  static const auto* const kZeros = new ir::Output;
  return kernel.outputs.empty() ? *kZeros : kernel.outputs[index];
}

Shape shape_of(const ir::Output& output, Call& call) {
  if (output.cell_shape.empty()) return call.cells;
  if (call.cells.rank() + output.cell_shape.size() > Shape::kMaxRank) {
    throw InvalidError(
        fmt::format("the output has the shape {} and each cell the shape [{}], but a tensor has at most {} axes",
                    to_string(call.cells), fmt::join(output.cell_shape, ", "), Shape::kMaxRank));
  }
  auto sizes = call.list<std::int64_t>(call.cells.rank() + output.cell_shape.size());
  sizes.assign(call.cells.begin(), call.cells.end());
  sizes.insert(sizes.end(), output.cell_shape.begin(), output.cell_shape.end());
  return Shape(sizes);
}

std::shared_ptr<Storage> failed_storage(const std::string& problem) {
  return std::make_shared<Storage>(std::make_exception_ptr(InvalidError(problem)));
}

Results failed_results(const KernelSource& source, const ir::Kernel& kernel, Call& call) {
  return results_of(source, call, [&](std::size_t index) {
    const ir::Output& output = output_of(kernel, index);
    return Access::tensor(failed_storage(source.problem), shape_of(output, call), static_cast<DType>(output.element));
  });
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
      buffer = std::make_shared<const DeviceBuffer>(device, static_cast<DType>(output.element), shapes.back().count());
    buffers.push_back(std::move(buffer));
    outputs.push_back(buffers.back()->block().buffer);
  }

  Timestamp timestamp = 0;
  if (call.cells.count() > 0) {
    std::vector<Storage::Change> changes = begin_changes(definition, call, program, device, inputs);
    const auto on_host = [](const auto& memory) { return memory.block().address != nullptr; };
    const bool immediate = std::ranges::any_of(changes, on_host) ||
                           std::ranges::any_of(buffers, [&](const SharedBuffer& buffer) { return on_host(*buffer); });
    try {
      timestamp = device->launch(program, inputs.launch(outputs.data()), immediate, bytes_of(call, buffers));
    } catch (const std::exception& error) {
      for (Storage::Change& change : changes) change.abandon(with_name(current_subject().name, error.what()));
      throw;
    }
    for (Storage::Change& change : changes) change.commit(timestamp);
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
