#include "tests/backends/cpu/group.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <sstream>

#include "ir/js/program.hpp"
#include "ir/program/program_bytes.hpp"
#include "ir/transform/simplify/simplify.hpp"
#include "tests/backends/support/suite.hpp"

namespace polykern::test {
namespace {

std::vector<std::string> names_in(const std::string& text) {
  std::istringstream words(text);
  return {std::istream_iterator<std::string>(words), {}};
}

void split_components(ir::Kernel& kernel) {
  kernel.outputs.assign(kernel.outputs[0].components(), {kernel.outputs[0].element});
  for (ir::Instruction& emit : kernel.body) {
    if (emit.op == ir::Op::emit) emit = {.op = ir::Op::emit, .operands = emit.operands, .target = emit.component()};
  }
}

}  // namespace

Group::Group(const GroupSource& source, bool dynamic_shapes) {
  for (const auto& [name, shape] : source.inputs) {
    ir::Tensor tensor;
    for (const std::int64_t axis : shape) tensor.shape.push_back(size(axis, dynamic_shapes));
    program.inputs.push_back(add_tensor(name, tensor));
  }
  for (const Step& step : source.steps) add_stage(step, dynamic_shapes);
  for (const std::string& name : names_in(source.also + " " + source.steps.back().to))
    program.outputs.push_back(names_.at(name));
}

ir::ScalarId Group::size(std::int64_t value, bool dynamic) {
  program.scalars.push_back(
      {ir::Type::i32, dynamic && value > 4 ? ir::Bounds{1, 1 << 20} : ir::Bounds::exactly(value)});
  scalars_.push_back(static_cast<std::uint64_t>(value));
  return static_cast<ir::ScalarId>(scalars_.size() - 1);
}

ir::TensorId Group::add_tensor(const std::string& name, ir::Tensor tensor) {
  program.tensors.push_back(std::move(tensor));
  return names_[name] = static_cast<ir::TensorId>(program.tensors.size() - 1);
}

void Group::add_stage(const Step& step, bool dynamic_shapes) {
  ir::Stage stage;
  ir::Signature signature{.result = step.element};
  for (std::size_t axis = 0; axis < stage.grid.size(); ++axis) {
    stage.grid.at(axis) = size(axis < step.grid.size() ? step.grid[axis] : 1, dynamic_shapes);
    signature.grid.at(axis) = program.size(stage.grid.at(axis));
  }
  for (const std::string& name : names_in(step.parameters))
    signature.arguments.emplace_back(ir::TensorType{program.as_input(stage.inputs.emplace_back(names_.at(name)))});
  const std::string text = fmt::format("function ({}) {{ const {{ x, y, z }} = this.thread; {} }}",
                                       fmt::join(names_in(step.parameters), ", "), step.body);
  ir::Kernel kernel = simplify(ir::js::Program({.kernel = text}).compile(signature));
  const std::vector<std::string> results = names_in(step.to);
  if (results.size() > 1) split_components(kernel);
  for (const std::string& name : results) {
    ir::Tensor tensor{step.element, {stage.grid.rend() - std::ssize(step.grid), stage.grid.rend()}};
    for (const std::uint32_t axis : kernel.outputs[0].cell_shape) tensor.shape.push_back(size(axis, false));
    stage.outputs.push_back(add_tensor(name, tensor));
  }
  const auto twin =
      std::ranges::find_if(program.stages, [&](const ir::Stage& other) { return *other.kernel == kernel; });
  stage.kernel = twin != program.stages.end() ? twin->kernel : std::make_shared<const ir::Kernel>(std::move(kernel));
  program.stages.push_back(std::move(stage));
}

Sizes Group::shape_of(ir::TensorId tensor) const {
  Sizes shape;
  for (const ir::ScalarId axis : program.tensors[tensor].shape)
    shape.push_back(static_cast<std::int64_t>(scalars_[axis]));
  return shape;
}

ir::Coordinates Group::grid_of(const ir::Stage& stage) const {
  ir::Coordinates grid{};
  std::ranges::transform(stage.grid, grid.begin(), [&](ir::ScalarId id) { return static_cast<int>(scalars_[id]); });
  return grid;
}

std::string Group::refusal(const PluginDevice& device) const {
  const std::vector<std::uint8_t> bytes = ir::to_bytes(program);
  polykern_message message{};
  device.table().fuses(device.handle(), bytes.data(), bytes.size(), &message);
  return message.text;
}

PluginDevice::Program Group::compile(const PluginDevice& device) const {
  const std::vector<std::uint8_t> bytes = ir::to_bytes(program);
  polykern_program* made = nullptr;
  checked(device.table().compile, device.handle(), bytes.data(), bytes.size(), &made);
  return {made, [&device](polykern_program* done) { device.table().release(device.handle(), done); }};
}

std::vector<Array> Group::interpret() const {
  std::vector<Array> tensors(program.tensors.size());
  for (const ir::TensorId input : program.inputs) tensors[input] = Array::mixed(ir::Element::f32, shape_of(input));
  for (const ir::Stage& stage : program.stages) {
    Call call{.grid = grid_of(stage)};
    for (const ir::TensorId input : stage.inputs) call.inputs.push_back(tensors[input]);
    for (std::size_t index = 0; const Array& result : interpreted(*stage.kernel, call)) {
      const ir::TensorId output = stage.outputs[index++];
      tensors[output] = {result.element, shape_of(output), result.bytes};
    }
  }
  return tensors;
}

void Group::launch(const PluginDevice& device, const PluginDevice::Program& compiled,
                   const std::vector<PluginDevice::Buffer>& buffers) const {
  std::vector<Sizes> shapes(program.inputs.size());
  std::vector<polykern_input> inputs;
  std::vector<polykern_buffer*> outputs;
  for (std::size_t index = 0; index < buffers.size(); ++index) {
    if (index < shapes.size()) {
      shapes[index] = shape_of(program.inputs[index]);
      inputs.push_back({buffers[index].get(), shapes[index].data()});
    } else {
      outputs.push_back(buffers[index].get());
    }
  }
  const auto [x, y, z] = grid_of(program.stages.back());
  device.launch(compiled, {sizeof(polykern_launch), {x, y, z}, inputs.data(), scalars_.data(), outputs.data()});
}

}  // namespace polykern::test
