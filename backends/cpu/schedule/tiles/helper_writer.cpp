#include "backends/cpu/schedule/tiles/helper_writer.hpp"

#include <algorithm>

namespace polykern::cpu {

using namespace ir;

HelperWriter::HelperWriter(const TiledKernel& tiled, std::array<std::int32_t, 3> grid, std::array<Coverage, 3> extents)
    : Rewriter(tiled.cells), tiled_(tiled), extents_(extents) {
  std::ranges::transform(grid, builder().outline().grid.begin(), Bounds::exactly);
  builder().outline().outputs.clear();
}

void HelperWriter::rewrite(const Instruction& instruction) {
  Builder& b = builder();
  if (instruction.op == Op::cell) {
    const std::uint32_t axis = instruction.axis();
    const Value first = b.scalar(tiled_.index_of(TileScalar::x) + axis);
    replace(instruction.result,
            axis == 2 ? first : b.apply(Op::add, {first, along(axis == 0 ? Coverage::columns : Coverage::rows)}));
  } else if (instruction.op == Op::grid) {
    replace(instruction.result, b.scalar(tiled_.index_of(TileScalar::width) + instruction.axis()));
  } else if (instruction.op != Op::emit) {
    copy(instruction);
  }
}

Value HelperWriter::along(Coverage extent) {
  const auto axis = static_cast<std::uint32_t>(std::ranges::find(extents_, extent) - extents_.begin());
  return axis < extents_.size() ? builder().cell(axis) : builder().i32(0);
}

Value within_band(Builder& builder, const TiledKernel& tiled, std::uint32_t axis) {
  const Value cell = builder.cell(axis);
  return builder.apply(Op::sub, {cell, builder.scalar(tiled.index_of(TileScalar::x) + axis)});
}

}  // namespace polykern::cpu
