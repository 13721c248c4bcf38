#include "backends/gpu/fusion/fuse_in_tiles.hpp"

#include <algorithm>
#include <map>

#include "backends/gpu/fusion/write_stage.hpp"
#include "backends/gpu/schedule/passes/interior.hpp"
#include "ir/transform/simplify/passes.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

Kernel outline_of(const Program& program, const Schedule& shape) {
  Kernel outline{.grid = program.stages.back().kernel->grid, .scalars = program.scalars};
  outline.group.invocations = shape.invocations();
  for (const TensorId input : program.inputs) outline.inputs.push_back(program.as_input(input));
  const Uses uses(program);
  for (const TensorId output : program.outputs) {
    const Stage& stage = program.stages[*uses.producer[output]];
    const auto nth = static_cast<std::size_t>(std::ranges::find(stage.outputs, output) - stage.outputs.begin());
    outline.outputs.push_back(stage.kernel->outputs[nth]);
  }
  return outline;
}

class TileFuser {
 public:
  TileFuser(const Space& space, const TileChoice& choice, const DeviceModel& device, Arithmetic arithmetic)
      : space_(space),
        shape_(choice.shape),
        device_(device),
        arithmetic_(arithmetic),
        builder_(outline_of(space.program(), shape_)),
        tile_(builder_, space, choice),
        exchange_(builder_, tile_),
        splitter_(builder_) {
    if (const std::optional<std::uint32_t> axis = space.spanned()) {
      splitter_.bound(tile_.coordinate(*axis, 0).value, shape_.run[*axis],
                      (shape_.threads[*axis] - 1) * shape_.run[*axis]);
    }
  }

  Kernel run() && {
    if (shape_.interior && !space_.spanned()) {
      builder_.if_(meets_no_border().value, [&] { write_stages(true); }, [&] { write_stages(false); });
    } else {
      write_stages(false);
    }
    return promote_slots(std::move(builder_).finish());
  }

 private:
  TileContext context(bool interior) { return {builder_, space_, tile_, exchange_, splitter_, interior}; }

  const Interior& interior_of(std::size_t stage) {
    const Kernel& placed = space_.placed(stage);
    return interiors_.try_emplace(&placed, placed).first->second;
  }

  /// It is the same for the whole group.
  Term meets_no_border() {
    const TileContext sizes = context(false);
    Term all = term(builder_, builder_.boolean(true));
    for (std::size_t stage = 0; stage < space_.all().end; ++stage) {
      std::array<Value, 3> first{};
      std::array<Value, 3> last{};
      for (std::uint32_t axis = 0; axis < 3; ++axis) {
        const std::int64_t last_start = std::int64_t{shape_.threads[axis] - 1} * shape_.run[axis];
        const auto at = [&](std::int64_t place) { return (tile_.origin(axis) + static_cast<double>(place)).value; };
        first[axis] = at(tile_.place(stage, axis, 0));
        last[axis] = at(last_start + tile_.place(stage, axis, tile_.block(stage)[axis] - 1));
        const Term size = all.with(sizes.size(space_.size_of_stage(stage, axis)).value).to(Type::u32);
        for (const Value corner : {first[axis], last[axis]}) all = all & (all.with(corner).to(Type::u32) < size);
      }
      const auto parameter = [&](const Instruction& maker) { return sizes.parameter(stage, maker); };
      all = all & all.with(interior_of(stage).holds(builder_, first, last, parameter));
    }
    return all;
  }

  /// A kernel is legalised while it is still one cell long, and under its own `relaxed`.
  Kernel prepared(std::size_t stage, bool interior) {
    const Placement& placement = space_.placement(stage);
    Kernel kernel = interior ? interior_of(stage).kernel() : space_.placed(stage);
    if (placement.row_axis) kernel = place_stage(*space_.program().stages[stage].kernel, placement, shape_, device_);
    // Narrow components would be packed into words.
    for (Output& output : kernel.outputs) output.element = *element_holding(value_type(output.element));
    return legalize_arithmetic(std::move(kernel), arithmetic_);
  }

  void write_stages(bool interior) {
    exchange_.restart();
    TileContext branch = context(interior);
    std::map<const Kernel*, Kernel> kernels;
    for (std::size_t stage = 0; stage < space_.all().end; ++stage) {
      const auto [kernel, fresh] = kernels.try_emplace(&space_.placed(stage));
      if (fresh) kernel->second = prepared(stage, interior);
      write_stage(branch, stage, kernel->second);
    }
  }

  const Space& space_;
  Schedule shape_;
  DeviceModel device_;
  Arithmetic arithmetic_;
  Builder builder_;
  PaddedTile tile_;
  Exchange exchange_;
  BitSplitter splitter_;
  std::map<const Kernel*, Interior> interiors_;
};

}  // namespace

Kernel fuse_in_tiles(const Space& space, const TileChoice& choice, const DeviceModel& device, Arithmetic arithmetic) {
  return TileFuser(space, choice, device, arithmetic).run();
}

}  // namespace polykern::gpu
