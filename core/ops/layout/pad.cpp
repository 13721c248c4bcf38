// A tensor with margins.
#include <polykern/operations/joining.hpp>

#include <cmath>
#include <vector>

#include "core/ops/common/literals.hpp"
#include "core/ops/common/runner.hpp"
#include "core/ops/common/shapes.hpp"
#include "core/process/api_scope.hpp"
#include "ir/frontend/sampling.hpp"

namespace polykern {
namespace core::ops {
namespace {

/// Of the tensor, the margin before each axis that has any, and then the constant unless that is 0.
struct Pad {
  ir::Edge edge;
  std::uint8_t padded_axes;  ///< A bit for each.

  void operator()(KernelWriter& writer) const {
    Terms indices = writer.indices(writer.rank(0));
    Term inside = writer.term(writer.builder().boolean(true));
    std::size_t argument = 1;
    for (std::size_t axis = 0; axis < indices.size(); ++axis) {
      if (((padded_axes >> axis) & 1U) == 0) continue;
      const Term index = indices[axis] - writer.number(argument++);
      inside = inside & (index >= 0) & (index < writer.length(0, axis));
      indices[axis] = edge_index(edge, index, writer.length(0, axis));
    }
    const Term element = writer.read(0, indices, edge != ir::Edge::zero);
    writer.emit(writer.element(0),
                argument < writer.arguments() ? select(inside, element, writer.read(argument, {})) : element);
  }
};

ir::Edge edge_for(PadMode mode) {
  switch (mode) {
    case PadMode::edge: return ir::Edge::clamp;
    case PadMode::reflect: return ir::Edge::reflect;
    case PadMode::symmetric: return ir::Edge::mirror;
    case PadMode::wrap: return ir::Edge::wrap;
    default: return ir::Edge::zero;
  }
}

}  // namespace
}  // namespace core::ops

Tensor pad(const Tensor& tensor, const PadWidths& widths, const PadOptions& options) {
  const core::ApiScope scope;
  using namespace core::ops;
  const Shape& shape = tensor.shape();
  if (widths.pairs.size() != 1 && widths.pairs.size() != shape.rank())
    refuse("pad", "widths of shape [{}, 2] do not fit the shape {}", widths.pairs.size(), to_string(shape));
  Pad routine{edge_for(options.mode), 0};
  std::vector<Argument> arguments{tensor};
  std::vector<std::int64_t> sizes;
  for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
    const auto [before, after] = widths.pairs[axis % widths.pairs.size()];
    for (const std::int64_t width : {before, after}) require_size("pad", "a width", width, 0);
    require_size("pad", "an axis with its margins", sizes.emplace_back(before + shape[axis] + after), 0);
    if (before + after == 0) continue;
    if (shape[axis] == 0 && options.mode != PadMode::constant)
      refuse("pad", "axis {} of the shape {} is empty, so only a constant can pad it", axis, to_string(shape));
    routine.padded_axes |= static_cast<std::uint8_t>(1U << axis);
    arguments.emplace_back(before);
  }
  const RoutineRunner run(arguments);
  if (options.mode == PadMode::constant && (options.value.value != 0 || std::signbit(options.value.value)))
    arguments.emplace_back(tensor_of("pad", run.device(), {&options.value, 1}, {}, tensor.dtype()));
  return run.moving(routine, {Shape(sizes), std::move(arguments)});
}

}  // namespace polykern
