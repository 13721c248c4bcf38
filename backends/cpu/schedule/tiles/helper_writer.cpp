#include "backends/cpu/schedule/tiles/helper_writer.hpp"

#include <algorithm>

namespace polykern::cpu {

using namespace ir;

HelperWriter::HelperWriter(const Tiled& tiled, std::array<std::int32_t, 3> grid, std::array<Coverage, 3> extents)
    : Rewriter(tiled.cells), tiled_(tiled), extents_(extents) {
  std::ranges::transform(grid, builder().outline().grid.begin(), Bounds::exactly);
  builder().outline().outputs.clear();
}

void HelperWriter::rewrite(const Instruction& instruction) {
  Builder& b = builder();
  const std::uint32_t axis = instruction.target;
  if (instruction.op == Op::cell) {
    const Value first = b.scalar(tiled_.index_of(TileScalar::x) + axis);
    replace(instruction.result,
            axis == 2 ? first : b.apply(Op::add, {first, along(axis == 0 ? Coverage::columns : Coverage::rows)}));
  } else if (instruction.op == Op::grid) {
    replace(instruction.result, b.scalar(tiled_.index_of(TileScalar::width) + axis));
  } else if (instruction.op != Op::emit) {
    copy(instruction);
  }
}

Value HelperWriter::along(Coverage extent) {
  const auto axis = static_cast<std::uint32_t>(std::ranges::find(extents_, extent) - extents_.begin());
  return axis < extents_.size() ? builder().cell(axis) : builder().i32(0);
}

void HelperWriter::give(Value value) {
  std::vector<Output>& outputs = builder().outline().outputs;
  outputs.push_back({*panel_element(value.type)});
  builder().emit(static_cast<std::uint32_t>(outputs.size() - 1), 0, value);
}

Value read_panel(Builder& builder, std::uint32_t panel, std::array<Value, 3> place) {
  return builder.append({.op = Op::read,
                         .result = {.type = value_type(builder.outline().inputs[panel].element)},
                         .operands = {place[2], place[1], place[0]},
                         .target = panel,
                         .immediate = 0b111});
}

Value within_band(Builder& builder, const Tiled& tiled, std::uint32_t axis) {
  const Value cell = builder.cell(axis);
  return builder.apply(Op::sub, {cell, builder.scalar(tiled.index_of(TileScalar::x) + axis)});
}

}  // namespace polykern::cpu
