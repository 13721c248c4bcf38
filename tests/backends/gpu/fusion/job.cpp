#include "tests/backends/gpu/fusion/job.hpp"

#include <algorithm>

#include "ir/js/program.hpp"
#include "ir/transform/simplify/simplify.hpp"

namespace polykern::test {
namespace {

std::vector<std::vector<double>> values_of(const std::vector<ir::TensorId>& wanted,
                                           const std::map<ir::TensorId, Array>& tensors) {
  std::vector<std::vector<double>> values(wanted.size());
  std::ranges::transform(wanted, values.begin(), [&](ir::TensorId tensor) { return tensors.at(tensor).values(); });
  return values;
}

}  // namespace

LoweredJob::LoweredJob(const FusionJob& job) : varying_(job.varying) {
  for (const auto& [name, shape] : job.inputs) program.inputs.push_back(add_tensor(name, ir::Element::f32, shape));
  for (const JobStep& step : job.steps) add_stage(step);
  for (const char name : job.outputs) program.outputs.push_back(names_.at(name));
  verify(program);
}

ir::ScalarId LoweredJob::size_id(std::int64_t size) {
  if (std::ranges::count(sizes_, size) == 0) {
    sizes_.push_back(size);
    program.scalars.push_back({ir::Type::i32, varying_.contains(size) ? ir::Bounds{1, 32767} : ir::Bounds{size, size}});
  }
  return static_cast<ir::ScalarId>(std::ranges::find(sizes_, size) - sizes_.begin());
}

ir::TensorId LoweredJob::add_tensor(char name, ir::Element element, const std::vector<std::int64_t>& shape) {
  ir::Tensor& tensor = program.tensors.emplace_back(ir::Tensor{element});
  for (const std::int64_t size : shape) tensor.shape.push_back(size_id(size));
  return names_[name] = static_cast<ir::TensorId>(program.tensors.size() - 1);
}

void LoweredJob::add_stage(const JobStep& step) {
  ir::Stage stage;
  ir::Signature signature{.result = step.element, .relaxed = step.relaxed};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    stage.grid[axis] = size_id(axis < step.shape.size() ? step.shape[step.shape.size() - 1 - axis] : 1);
    signature.grid[axis] = program.size(stage.grid[axis]);
  }
  std::string parameters;
  for (const auto& [name, tensor] : names_) {
    if (step.body.find({name, '['}) == std::string::npos) continue;
    parameters += {name, ','};
    stage.inputs.push_back(tensor);
    signature.arguments.emplace_back(ir::TensorType{program.as_input(tensor)});
  }
  const std::string text = "function (" + parameters + ") { const { x, y, z } = this.thread; " + step.body + " }";
  stage.kernel = std::make_shared<const ir::Kernel>(simplify(ir::js::Program({.kernel = text}).compile(signature)));
  std::vector<std::int64_t> shape = step.shape;
  shape.insert(shape.end(), stage.kernel->outputs[0].cell_shape.begin(), stage.kernel->outputs[0].cell_shape.end());
  stage.outputs = {add_tensor(step.result, step.element, shape)};
  program.stages.push_back(std::move(stage));
}

Array LoweredJob::array_for(ir::TensorId tensor) const {
  std::vector<std::int64_t> shape;
  for (const ir::ScalarId size : program.tensors[tensor].shape) shape.push_back(sizes_[size]);
  return Array::mixed(program.tensors[tensor].element, shape);
}

ir::Coordinates LoweredJob::grid_of(const ir::Stage& stage) const {
  ir::Coordinates grid{};
  std::ranges::transform(stage.grid, grid.begin(), [&](ir::ScalarId id) { return static_cast<int>(sizes_[id]); });
  return grid;
}

std::vector<std::vector<double>> LoweredJob::one_by_one() const {
  std::map<ir::TensorId, Array> tensors;
  for (ir::TensorId tensor = 0; tensor < program.tensors.size(); ++tensor) tensors[tensor] = array_for(tensor);
  for (const ir::Stage& stage : program.stages) {
    ir::HostArguments arguments{.grid = grid_of(stage)};
    for (const ir::TensorId input : stage.inputs)
      arguments.inputs.push_back({tensors[input].bytes.data(), tensors[input].shape});
    interpret(*stage.kernel, arguments, {tensors[stage.outputs[0]].bytes.data()});
  }
  return values_of(program.outputs, tensors);
}

std::vector<std::vector<double>> LoweredJob::fused(const ir::Kernel& launch) const {
  std::map<ir::TensorId, Array> tensors;
  ir::HostArguments arguments{.grid = grid_of(program.stages.back()), .scalars = {sizes_.begin(), sizes_.end()}};
  for (const ir::TensorId input : program.inputs) {
    const Array& array = tensors[input] = array_for(input);
    arguments.inputs.push_back({array.bytes.data(), array.shape});
  }
  std::vector<void*> outputs;
  for (const ir::TensorId output : program.outputs) {
    Array& array = tensors[output] = array_for(output);
    arguments.output_cells.push_back(array.count() / launch.outputs[outputs.size()].components());
    outputs.push_back(array.bytes.data());
  }
  interpret(launch, arguments, outputs);
  return values_of(program.outputs, tensors);
}

}  // namespace polykern::test
