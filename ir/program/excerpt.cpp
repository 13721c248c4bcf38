#include "ir/program/excerpt.hpp"

#include <map>

namespace polykern::ir {

Excerpt::Excerpt(const Program& whole, std::span<const Stage> stages, std::span<const TensorId> outputs)
    : program{.shuffle = whole.shuffle} {
  std::map<ScalarId, ScalarId> own_scalars;
  const auto renumber_scalar = [&](ScalarId& id) {
    const auto [entry, fresh] = own_scalars.emplace(id, scalars.size());
    if (fresh) {
      scalars.push_back(id);
      program.scalars.push_back(whole.scalars[id]);
    }
    id = entry->second;
  };
  std::map<TensorId, TensorId> own_tensors;
  const auto renumber_tensor = [&](TensorId& id) {
    const auto [entry, fresh] = own_tensors.emplace(id, tensors.size());
    if (fresh) {
      tensors.push_back(id);
      for (ScalarId& size : program.tensors.emplace_back(whole.tensors[id]).shape) renumber_scalar(size);
    }
    id = entry->second;
    return fresh;
  };
  for (const Stage& given : stages) {
    Stage& stage = program.stages.emplace_back(Stage{.kernel = given.kernel,
                                                     .grid = given.grid,
                                                     .inputs = given.inputs,
                                                     .scalars = given.scalars,
                                                     .outputs = given.outputs,
                                                     .names = given.names,
                                                     .problem = given.problem});
    for (TensorId& input : stage.inputs) {
      if (renumber_tensor(input)) program.inputs.push_back(input);
    }
    for (TensorId& output : stage.outputs) renumber_tensor(output);
    for (ScalarId& size : stage.grid) renumber_scalar(size);
    for (ScalarId& scalar : stage.scalars) renumber_scalar(scalar);
  }
  for (const TensorId output : outputs) program.outputs.push_back(own_tensors.at(output));
}

Stage Excerpt::in_whole(Stage stage) const {
  for (TensorId& input : stage.inputs) input = tensors[input];
  for (TensorId& output : stage.outputs) output = tensors[output];
  for (ScalarId& size : stage.grid) size = scalars[size];
  for (ScalarId& scalar : stage.scalars) scalar = scalars[scalar];
  return stage;
}

}  // namespace polykern::ir
