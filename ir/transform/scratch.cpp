#include "ir/transform/scratch.hpp"

namespace polykern::ir {

void emit_scratch(Builder& builder, Value value) {
  std::vector<Output>& outputs = builder.outline().outputs;
  outputs.push_back({.element = *element_holding(value.type)});
  builder.emit(static_cast<std::uint32_t>(outputs.size() - 1), 0, value);
}

std::uint32_t add_scratch_inputs(Builder& builder, const Kernel& writer) {
  std::vector<Input>& inputs = builder.outline().inputs;
  const auto first = static_cast<std::uint32_t>(inputs.size());
  for (const Output& output : writer.outputs)
    inputs.push_back({output.element, {writer.grid[2], writer.grid[1], writer.grid[0]}});
  return first;
}

Value read_scratch(Builder& builder, std::uint32_t input, const std::array<Value, 3>& cell) {
  return builder.append({.op = Op::read,
                         .result = {.type = value_type(builder.outline().inputs[input].element)},
                         .operands = {cell[2], cell[1], cell[0]},
                         .target = input,
                         .immediate = 0b111});
}

}  // namespace polykern::ir
