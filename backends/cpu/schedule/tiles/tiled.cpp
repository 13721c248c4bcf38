#include "backends/cpu/schedule/tiles/tiled.hpp"

#include <algorithm>
#include <utility>

namespace polykern::cpu {

using namespace ir;

bool Helper::follows_rows() const { return std::ranges::find(extents, Coverage::rows) != extents.end(); }

Tiled::Tiled(Kernel kernel, TileShape tile)
    : cells(std::move(kernel)),
      shape(tile),
      first_scalar(static_cast<std::uint32_t>(cells.scalars.size())),
      own_inputs(static_cast<std::uint32_t>(cells.inputs.size())) {
  for (const Bounds axis : cells.grid) cells.scalars.push_back({Type::i32, {0, axis.high - 1}});
  for (const Bounds axis : cells.grid) cells.scalars.push_back({Type::i32, axis});
  cells.scalars.insert(cells.scalars.end(), 2, {Type::i32, bounds_of(Type::i32)});
  cells.scalars.insert(cells.scalars.end(), 2, {Type::i32, {0, 1}});
}

std::uint32_t Tiled::add(Kernel helper, std::array<Coverage, 3> extents) {
  const auto first = static_cast<std::uint32_t>(cells.inputs.size());
  for (const Output& output : helper.outputs) {
    cells.inputs.push_back({output.element, {helper.grid[2], helper.grid[1], helper.grid[0]}});
  }
  helpers.push_back({std::move(helper), extents, first});
  return first;
}

const Instruction* leading_loop(const Kernel& kernel) {
  const auto found = std::ranges::find_if(
      kernel.body, [](const Instruction& top) { return top.op == Op::for_ || top.op == Op::loop; });
  return found != kernel.body.end() && found->op == Op::for_ && found->step() == 1 ? &*found : nullptr;
}

std::vector<bool> closed_values(const Kernel& kernel, const Instruction* loop) {
  std::vector<bool> closed(kernel.value_count);
  walk(kernel.body, [&](const Instruction& instruction) {
    if (!instruction.result) return;
    closed[instruction.result.id] =
        &instruction == loop || (info(instruction.op).effect == Effect::pure &&
                                 std::ranges::all_of(instruction.operands, [&](Value v) { return closed[v.id]; }));
  });
  return closed;
}

std::optional<Element> panel_element(Type type) { return size_of(type) == 4 ? element_holding(type) : std::nullopt; }

}  // namespace polykern::cpu
