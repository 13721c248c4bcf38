#include "core/graph/block_views.hpp"

#include <functional>
#include <numeric>

#include "core/memory/viewed_inputs.hpp"
#include "ir/transform/simplify/simplify.hpp"

namespace polykern::core {
namespace {

/// All that the views say besides what the kernel that reads them does.
std::vector<std::int64_t> numbers_in(const std::vector<ir::ViewedInput>& views) {
  std::vector<std::int64_t> numbers;
  for (const ir::ViewedInput& view : views) {
    numbers.insert(numbers.end(), {view.input, std::ssize(view.base)});
    for (const auto& [size, start, unit] : view.base)
      numbers.insert(numbers.end(), {size.low, size.high, start.low, start.high});
    for (const auto& [along, length, step, backward, whole] : view.axes)
      numbers.insert(numbers.end(), {along, step.low, step.high, backward ? 1 : 0, whole ? 1 : 0});
  }
  return numbers;
}

}  // namespace

void BlockViews::add(const ir::Stage& stage, const Variant& reader, std::uint32_t input, const ViewedValue& view,
                     ir::TensorId base) {
  const Layout& layout = view.layout;
  StageView& added = views_[*stage.origin].emplace_back(StageView{input, &view, in_shape(base, layout.base)});
  for (const std::int64_t size : sizes_in(layout)) numbers_.add_size(size);
  for (std::size_t axis = 0; axis < layout.base.rank(); ++axis) {
    BlockNumbers::Rivals& rivals = starts_[{&reader, input, axis}];
    numbers_.add_whole(layout.starts.at(axis), rivals);
    added.starts.push_back(&rivals);
  }
}

ir::TensorId BlockViews::in_shape(ir::TensorId tensor, const Shape& shape) {
  ir::Program& program = block_.program;
  ir::Tensor shaped{program.tensors[tensor].element};
  for (const std::int64_t size : shape) shaped.shape.push_back(numbers_.add_size(size));
  if (shaped == program.tensors[tensor]) return tensor;
  block_.sources.push_back(block_.sources[tensor]);
  const ir::TensorId made = program.add_tensor(std::move(shaped));
  program.stages.push_back({.kind = ir::StageKind::reshape, .inputs = {tensor}, .outputs = {made}});
  return made;
}

void BlockViews::read_bases(ir::Stage& stage, ir::KernelTable& kernels) {
  const auto found = views_.find(*stage.origin);
  if (found == views_.end()) return;
  const std::size_t own_scalars = stage.scalars.size();
  std::vector<ir::ViewedInput> all;
  for (const auto& [input, view, base, starts] : found->second) {
    const Layout& layout = view->layout;
    std::vector<ir::Bounds> sizes;
    for (const std::int64_t size : sizes_in(layout)) sizes.push_back(block_.program.size(numbers_.id_of(size)));
    ir::ViewedInput& viewed = all.emplace_back(viewed_input(input, layout, stage.kernel->inputs[input], sizes));
    for (std::size_t axis = 0; axis < starts.size(); ++axis) {
      if (!view->argument && !numbers_.are_given_at_launch(*starts[axis]))
        viewed.base[axis].start = ir::Bounds::exactly(layout.starts.at(axis));
    }
    for (const ir::ViewedInput::Number& number : viewed.unknowns()) stage.scalars.push_back(scalar_for(number, *view));
    stage.inputs[input] = base;
  }
  stage.kernel = kernels.derive(stage.kernel, "read_through_views", numbers_in(all),
                                [&] { return ir::simplify(ir::read_through_views(*stage.kernel, all, own_scalars)); });
  stage.origin.reset();
}

ir::ScalarId BlockViews::scalar_for(const ir::ViewedInput::Number& number, const ViewedValue& view) {
  const std::int64_t value = value_of(number, view.layout);
  if (number.kind != ir::ViewedInput::Number::Kind::start) return numbers_.id_of(value);
  const ir::ScalarId id = numbers_.add_scalar({ir::Type::i32, number.bounds}, static_cast<std::uint64_t>(value));
  const Shape& base = view.layout.base;
  const auto stride = std::accumulate(base.begin() + number.axis + 1, base.end(), std::int64_t{1}, std::multiplies());
  if (view.argument) block_.starts.push_back({id, *view.argument, view.layout.offset(), stride, base[number.axis]});
  return id;
}

}  // namespace polykern::core
