#include "ir/program/program.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "ir/atomics.hpp"
#include "ir/features.hpp"

namespace polykern::ir {
namespace {

void require_of_program(bool holds, std::string_view problem) {
  if (!holds) throw InvalidKernel(fmt::format("a program is invalid: {}", problem));
}

void verify_cells(const Program& program, const Stage& stage) {
  require_of_program(stage.kernel != nullptr, "a stage has no kernel");
  const Kernel& kernel = *stage.kernel;
  require_of_program(
      !kernel.scheduled() && !changes_inputs(kernel) && (!stage.problem.empty() || !features_of(kernel).may_fail),
      "a stage's kernel is scheduled, changes an input or may fail");
  const auto is_size = [&](ScalarId id, Bounds size) { return program.scalars.at(id) == Scalar{Type::i32, size}; };
  const auto is_input = [&](TensorId id, const Input& input) { return program.as_input(id) == input; };
  const auto is_scalar = [&](ScalarId id, const Scalar& scalar) { return program.scalars.at(id) == scalar; };
  const auto is_output = [&](TensorId id, const Output& output) {
    const Tensor& tensor = program.tensors[id];
    const std::size_t rank = tensor.shape.size() - output.cell_shape.size();
    if (tensor.element != output.element || rank > stage.grid.size() || rank != grid_rank(program, stage)) return false;
    const std::span<const ScalarId> shape = tensor.shape;
    return std::equal(shape.rend() - static_cast<std::ptrdiff_t>(rank), shape.rend(), stage.grid.begin()) &&
           std::ranges::all_of(std::span(kernel.grid).subspan(rank), [](Bounds axis) { return axis.high == 1; }) &&
           std::ranges::equal(shape.subspan(rank), output.cell_shape, is_size, {}, Bounds::exactly);
  };
  require_of_program(std::ranges::equal(stage.grid, kernel.grid, is_size), "a stage's grid is not its kernel's");
  require_of_program(std::ranges::equal(stage.inputs, kernel.inputs, is_input) &&
                         std::ranges::equal(stage.scalars, kernel.scalars, is_scalar),
                     "a stage's arguments are not what its kernel takes");
  require_of_program(!stage.outputs.empty() && std::ranges::equal(stage.outputs, kernel.outputs, is_output),
                     "a stage's outputs are not what its kernel gives");
}

}  // namespace

Input Program::as_input(TensorId id) const {
  Input input{tensors[id].element};
  for (const ScalarId axis : tensors[id].shape) input.shape.push_back(size(axis));
  return input;
}

double Program::most_bytes(TensorId id) const {
  auto bytes = static_cast<double>(size_of(tensors[id].element));
  for (const ScalarId axis : tensors[id].shape) bytes *= static_cast<double>(size(axis).high);
  return bytes;
}

TensorId Program::add_tensor(Tensor tensor) {
  tensors.push_back(std::move(tensor));
  return static_cast<TensorId>(tensors.size() - 1);
}

ScalarId Program::add_constant(std::int64_t value, Bounds bounds) {
  const auto id = static_cast<ScalarId>(scalars.size());
  scalars.push_back({Type::i32, bounds});
  constants.emplace(id, static_cast<std::int32_t>(value));
  return id;
}

ScalarId Program::fixed_size(std::int64_t value) {
  const auto known = std::ranges::find(scalars, Scalar{Type::i32, Bounds::exactly(value)});
  return known != scalars.end() ? static_cast<ScalarId>(known - scalars.begin())
                                : add_constant(value, Bounds::exactly(value));
}

std::size_t grid_rank(const Program& program, const Stage& stage) {
  return program.tensors[stage.outputs.front()].shape.size() - stage.kernel->outputs.front().cell_shape.size();
}

std::vector<std::string> names_of(std::span<const Stage> stages) {
  std::vector<std::string> names;
  for (const Stage& stage : stages) {
    for (const std::string& name : stage.names) {
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  return names;
}

std::string title_of(std::span<const Stage> stages) { return fmt::to_string(fmt::join(names_of(stages), "+")); }

Uses::Uses(const Program& program)
    : producer(program.tensors.size()), consumers(program.tensors.size()), is_output(program.tensors.size()) {
  for (std::size_t place = 0; place < program.stages.size(); ++place) {
    for (const TensorId input : program.stages[place].inputs) {
      if (consumers[input].empty() || consumers[input].back() != place) consumers[input].push_back(place);
    }
    for (const TensorId output : program.stages[place].outputs) producer[output] = place;
  }
  for (const TensorId output : program.outputs) is_output[output] = true;
}

Changes::Changes(const Program& program) : storage_(program.tensors.size()), places_(program.tensors.size()) {
  std::iota(storage_.begin(), storage_.end(), 0U);
  const auto root = [&](TensorId id) {
    while (storage_[id] != id) id = storage_[id] = storage_[storage_[id]];
    return id;
  };
  for (const Stage& stage : program.stages) {
    for (const TensorId input : stage.kind == StageKind::reshape ? stage.inputs : stage.changed) {
      for (const TensorId output : stage.outputs) storage_[root(output)] = root(input);
    }
  }
  for (TensorId id = 0; id < storage_.size(); ++id) storage_[id] = root(id);
  for (std::size_t place = 0; place < program.stages.size(); ++place) {
    for (const TensorId input : program.stages[place].changed) places_[storage_[input]].push_back(place);
  }
}

bool Changes::between(TensorId tensor, std::size_t first, std::size_t last) const {
  const std::vector<std::size_t>& places = places_[storage_[tensor]];
  const auto next = std::ranges::upper_bound(places, first);
  return next != places.end() && *next < last;
}

void verify(const Program& program) {
  const auto is_scalar = [&](ScalarId id) { return id < program.scalars.size(); };
  std::vector<bool> made(program.tensors.size());
  const auto make = [&](TensorId id) {
    require_of_program(id < made.size() && !made[id], "a tensor is unknown, or is made twice");
    require_of_program(std::ranges::all_of(program.tensors[id].shape, is_scalar), "a size is unknown");
    made[id] = true;
  };
  const auto use = [&](TensorId id) { require_of_program(id < made.size() && made[id], "a tensor is not yet made"); };
  std::ranges::for_each(program.inputs, make);
  for (const Stage& stage : program.stages) {
    std::ranges::for_each(stage.inputs, use);
    std::ranges::for_each(stage.outputs, make);
    if (stage.kind != StageKind::cells) continue;
    require_of_program(std::ranges::all_of(stage.grid, is_scalar) && std::ranges::all_of(stage.scalars, is_scalar),
                       "a scalar is unknown");
    verify_cells(program, stage);
  }
  std::ranges::for_each(program.outputs, use);
}

std::string print(const Program& program) {
  const auto scalar = [&](ScalarId id) {
    const bool known = is_integer(program.scalars[id].type) && program.size(id).fixed();
    return known ? fmt::to_string(program.size(id).low) : fmt::format("s{}", id);
  };
  const auto declared = [&](const std::vector<TensorId>& tensors) {
    std::vector<std::string> words;
    for (const TensorId id : tensors) {
      std::vector<std::string> sizes(program.tensors[id].shape.size());
      std::ranges::transform(program.tensors[id].shape, sizes.begin(), scalar);
      words.push_back(fmt::format("t{}[{}]", id, fmt::join(sizes, ", ")));
    }
    return fmt::to_string(fmt::join(words, ", "));
  };
  constexpr std::array kKinds{"", "reshape", "snapshot", "group", "opaque"};
  std::map<const Kernel*, std::size_t> kernels;
  std::string text = fmt::format("given {}\n", declared(program.inputs));
  for (const Stage& stage : program.stages) {
    std::string work = kKinds.at(static_cast<std::size_t>(stage.kind));
    if (stage.kernel) work = fmt::format("k{}", kernels.emplace(stage.kernel.get(), kernels.size()).first->second);
    std::vector<std::string> arguments;
    arguments.reserve(stage.inputs.size() + stage.scalars.size());
    for (const TensorId input : stage.inputs) arguments.push_back(fmt::format("t{}", input));
    if (stage.kernel) std::ranges::transform(stage.scalars, std::back_inserter(arguments), scalar);
    text += fmt::format("{} = {}({})", declared(stage.outputs), work, fmt::join(arguments, ", "));
    if (!stage.parts.empty()) text += fmt::format(", fused from {} stages", stage.parts.size());
    text += stage.names.empty() ? "\n" : fmt::format(": {}\n", title_of({&stage, 1}));
  }
  return text + fmt::format("give {}\n", declared(program.outputs));
}

}  // namespace polykern::ir
