#include "backends/cpu/schedule/tiles/tiled_kernel.hpp"

#include <algorithm>
#include <utility>

#include "ir/transform/scratch.hpp"

namespace polykern::cpu {

using namespace ir;

TiledKernel::TiledKernel(Kernel kernel, TileShape tile)
    : cells(std::move(kernel)),
      shape(tile),
      first_scalar(static_cast<std::uint32_t>(cells.scalars.size())),
      own_inputs(static_cast<std::uint32_t>(cells.inputs.size())) {
  for (const Bounds axis : cells.grid) cells.scalars.push_back({Type::i32, {0, axis.high - 1}});
  for (const Bounds axis : cells.grid) cells.scalars.push_back({Type::i32, axis});
  cells.scalars.insert(cells.scalars.end(), 2, {Type::i32, bounds_of(Type::i32)});
  cells.scalars.insert(cells.scalars.end(), 2, {Type::i32, {0, 1}});
}

void TiledKernel::add(Kernel helper, std::array<Coverage, 3> extents) {
  const std::uint32_t first_panel = add_scratch_inputs(cells, helper);
  helpers.push_back({std::move(helper), extents, first_panel});
}

const Instruction* leading_loop(const Kernel& kernel) {
  const auto found = std::ranges::find_if(kernel.body, is_loop);
  return found != kernel.body.end() && found->op == Op::for_ && found->step() == 1 ? &*found : nullptr;
}

bool fits_panel(Type type) { return size_of(type) == 4 && element_holding(type); }

}  // namespace polykern::cpu
