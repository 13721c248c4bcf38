#include "ir/transform/scratch.hpp"

namespace polykern::ir {

void emit_scratch(Builder& builder, Value value) {
  std::vector<Output>& outputs = builder.outline().outputs;
  outputs.push_back({.element = *element_holding(value.type)});
  builder.emit(static_cast<std::uint32_t>(outputs.size() - 1), 0, value);
}

std::uint32_t add_scratch_inputs(Kernel& reader, const Kernel& writer) {
  std::vector<Input>& inputs = reader.inputs;
  const auto first = static_cast<std::uint32_t>(inputs.size());
  for (const Output& output : writer.outputs)
    inputs.push_back({output.element, {writer.grid[2], writer.grid[1], writer.grid[0]}});
  return first;
}

Value read_scratch(Builder& builder, std::uint32_t input, const std::array<Value, 3>& cell) {
  return builder.read(input, {cell[2], cell[1], cell[0]}, Indices::in_range);
}

}  // namespace polykern::ir
