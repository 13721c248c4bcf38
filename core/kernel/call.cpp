#include "core/kernel/call.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <ranges>
#include <utility>

#include "core/access.hpp"
#include "core/element.hpp"
#include "core/kernel/buckets.hpp"
#include "core/kernel/scalars.hpp"
#include "core/memory/convert.hpp"
#include "ir/frontend/axes.hpp"

namespace polykern::core {
namespace {

using detail::Access;

[[noreturn]] void refuse_count(const Definition& definition, std::size_t given) {
  std::vector<std::string_view> names;
  names.reserve(definition.source->parameters.size());
  for (const SourceParameter& parameter : definition.source->parameters) names.emplace_back(parameter.name);
  const std::string problem = given < definition.source->required_arguments
                                  ? fmt::format("argument '{}' is missing", names[given])
                                  : "there are too many arguments";
  throw InvalidError(
      fmt::format("{}: the kernel takes ({}), and was given {}", problem, fmt::join(names, ", "), given));
}

/// The size of the first array, or an image's height and width. A tensor of rank 0 counts only if all are such.
Shape output_from(std::span<const Tensor* const> arguments) {
  for (const Tensor* tensor : arguments) {
    const Shape& shape = tensor->shape();
    if (tensor->is_image()) return {shape[shape.rank() - 3], shape[shape.rank() - 2]};
    if (shape.rank() > 0) return shape;
  }
  if (!arguments.empty()) return {};
  throw InvalidError("no output size is set, and there is no array argument to take it from");
}

/// A host range of integers takes the type that its parameter declares. So does a tensor of 64-bit integers, which is
/// what sums and `std::size_t` give, however small the numbers.
bool needs_converting(const Tensor& tensor, const SourceParameter& parameter) {
  const auto element = element_of(tensor.dtype());
  if (parameter.element.value_or(element) == element || !is_integer(value_type(*parameter.element))) return false;
  const ir::Type given = value_type(element);
  return is_integer64(given) || (is_integer(given) && Access::storage(tensor).copies_a_range);
}

Tensor converted(const Tensor& tensor, const SourceParameter& parameter) try {
  const auto dtype = static_cast<DType>(*parameter.element);
  Storage& storage = Access::storage(tensor);
  SharedBuffer numbers;
  if (storage.has_numbers()) {
    numbers = std::make_shared<const DeviceBuffer>(host_device(), dtype, tensor.shape().count());
    pack(tensor.dtype(), storage.readable()->block().address, Rows(tensor.shape()), dtype, numbers->block().address);
  }
  return Access::tensor(std::make_shared<Storage>(std::move(numbers)), tensor.shape(), dtype);
} catch (const InvalidError& error) {
  throw InvalidError(fmt::format("argument '{}': {}", parameter.name, error.what()));
}

ScalarArgument converted_scalar(const Argument& argument, const SourceParameter& parameter) {
  const auto& value = Access::value(argument);
  const auto* whole = std::get_if<std::int64_t>(&value);
  const auto* boolean = std::get_if<bool>(&value);
  double number = boolean != nullptr && *boolean ? 1 : 0;
  if (boolean == nullptr) number = whole != nullptr ? static_cast<double>(*whole) : std::get<double>(value);

  const ir::Type type = parameter.scalar;
  const ir::Constant converted = ir::Constant::of(type, number);
  const bool may_round = ir::is_float(type) && (whole == nullptr || parameter.rounds);
  if ((type == ir::Type::boolean) != (boolean != nullptr) || (!may_round && converted.real() != number)) {
    throw InvalidError(fmt::format("argument '{}': the kernel takes {}, which cannot hold {}", parameter.name,
                                   ir::name_of(type),
                                   boolean != nullptr ? fmt::to_string(*boolean) : fmt::to_string(number)));
  }
  return {{type, ir::is_integer(type) ? bucket_of(converted.integer()).bounds : ir::Bounds()}, converted.bits};
}

ScalarArgument whole_scalar(std::int64_t number) {
  const ir::Scalar& bucket = bucket_of(number);
  return {bucket, ir::Constant::of_integer(bucket.type, number).bits};
}

}  // namespace

ScalarArgument scalar_for(const Argument& argument, const SourceParameter& parameter, bool doubles) {
  if (parameter.scalar != ir::Type::none) return converted_scalar(argument, parameter);
  const auto& value = Access::value(argument);
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return whole_scalar(*whole);
  if (const auto* boolean = std::get_if<bool>(&value)) return {{ir::Type::boolean}, *boolean ? 1U : 0U};
  const double number = std::get<double>(value);
  if (parameter.prefers_whole && is_whole(number)) return whole_scalar(static_cast<std::int64_t>(number));
  const ir::Type type = doubles ? ir::Type::f64 : ir::Type::f32;
  return {{type}, ir::Constant::of(type, number).bits};
}

std::span<const std::int64_t> folded_sizes(const Shape& cells) {
  if (cells.rank() <= Call::kGridAxes) return {};
  return {cells.begin() + 1, cells.end() - 2};
}

Shape grid_of(const Shape& cells) {
  const std::size_t rank = cells.rank();
  if (rank <= Call::kGridAxes) return cells;
  const double layers = std::accumulate(cells.begin(), cells.end() - 2, 1.0, std::multiplies());
  if (layers > ir::kMaxAxis) {
    throw InvalidError(fmt::format("the output's shape is {}, and its axes but the last two may have {} cells in all",
                                   to_string(cells), ir::kMaxAxis));
  }
  return {static_cast<std::int64_t>(layers), cells[rank - 2], cells[rank - 1]};
}

std::string name_of_cell(const Call& call, const ir::Coordinates& cell, bool graphical, std::size_t least_axes) {
  std::vector<std::int64_t> place{cell[0], graphical ? call.cells[0] - 1 - cell[1] : cell[1], cell[2]};
  for (const std::int64_t size : std::views::reverse(folded_sizes(call.cells)))
    place.push_back(std::exchange(place.back(), place.back() % size) / size);
  std::vector<std::string> parts(std::max(call.cells.rank(), least_axes));
  for (std::size_t axis = 0; axis < parts.size(); ++axis)
    parts[axis] = fmt::format("{} = {}", ir::kAxisNames[axis], place[axis]);
  return fmt::to_string(fmt::join(parts, ", "));
}

Call::Call(const Definition& definition, std::span<const Argument> arguments, const Shape* output)
    : kinds(list<ArgumentKind>(arguments.size())),
      sizes(list<std::int64_t>(Shape::kMaxRank * (1 + arguments.size()))),
      inputs(list<const Tensor*>(arguments.size() + definition.common(false).tensor_constants.size())),
      scalars(list<std::uint64_t>(arguments.size() + definition.live_values.size() + ScalarLayout::kKeyWords)) {
  if (arguments.size() < definition.source->required_arguments ||
      arguments.size() > definition.source->parameters.size()) {
    refuse_count(definition, arguments.size());
  }
  doubles = definition.doubles_for(arguments);
  sizes.assign(kGridAxes, 1);
  for (std::size_t index = 0; index < arguments.size(); ++index)
    add(arguments[index], definition.source->parameters[index], *definition.source);

  if (output == nullptr && definition.output) output = &*definition.output;
  cells = output != nullptr ? *output : output_from(inputs);
  if (definition.source->graphical) require_picture(cells);
  const Shape grid = grid_of(cells);
  for (std::size_t axis = 0; axis < grid.rank(); ++axis) {
    sizes[axis] = std::max<std::int64_t>(grid[grid.rank() - 1 - axis], 1);
  }
  for (const std::int64_t size : folded_sizes(cells)) {
    sizes.push_back(size);
    scalars.push_back(static_cast<std::uint64_t>(size));
  }
  for (const Tensor& constant : definition.common(doubles).tensor_constants) inputs.push_back(&constant);
}

std::ptrdiff_t Call::uses_of(const Storage& storage) const {
  return std::ranges::count_if(inputs, [&](const Tensor* input) { return storage.aliases(Access::storage(*input)); });
}

void Call::find_views() {
  for (std::uint32_t input = 0; input < inputs.size(); ++input) {
    std::shared_ptr<const View> view = Access::storage(*inputs[input]).view(inputs[input]->shape());
    if (!view) continue;
    const std::vector<std::int64_t> own = sizes_in(view->layout);
    sizes.insert(sizes.end() - std::ssize(folded_sizes(cells)), own.begin(), own.end());
    views.push_back({input, std::move(view)});
  }
}

const View* Call::view_of(std::size_t input) const {
  const auto found = std::ranges::find(views, input, &GivenView::input);
  return found != views.end() ? found->view.get() : nullptr;
}

const Shape& Call::bound_shape(std::size_t input) const {
  const View* view = view_of(input);
  return view != nullptr ? view->layout.base : inputs[input]->shape();
}

void Call::add(const Argument& argument, const SourceParameter& parameter, const KernelSource& source) {
  if (parameter.takes_64_bits && add_64_bits(argument, parameter)) return;
  require_usable(argument, "argument", parameter.name);
  if (const Tensor* tensor = Access::tensor_in(argument, doubles)) {
    const bool converts = needs_converting(*tensor, parameter) && !source.changes(kinds.size());
    add_tensor(converts ? converted_inputs.emplace_front(converted(*tensor, parameter)) : *tensor);
    ArgumentKind& kind = kinds.back();
    kind.fixed_axes = parameter.fixed_axes;
    for (std::size_t axis = kind.rank - std::min(kind.rank, parameter.cell_axes); axis < kind.rank; ++axis)
      kind.fixed_axes.set(axis);
  } else {
    const auto [type, bits] = scalar_for(argument, parameter, doubles);
    add_scalar(type, {type.type, bits});
  }
}

bool Call::add_64_bits(const Argument& argument, const SourceParameter& parameter) {
  const auto* unusable = Access::unusable(argument);
  if (unusable == nullptr) return false;
  const auto add_if_held = [&]<typename T>(T whole) {
    if constexpr (std::integral<T>) {
      const ir::Type type = parameter.scalar;
      if (is_unsigned(type) ? std::in_range<std::uint64_t>(whole) : std::in_range<std::int64_t>(whole)) {
        add_scalar({type, bounds_of(type)}, {type, static_cast<std::uint64_t>(whole)});
        return true;
      }
    }
    return false;
  };
  return std::visit(add_if_held, unusable->whole);
}

void Call::add_tensor(const Tensor& tensor) {
  kinds.push_back({.dtype = tensor.dtype(), .rank = tensor.shape().rank(), .image = tensor.is_image()});
  for (const std::int64_t size : tensor.shape()) sizes.push_back(size);
  inputs.push_back(&tensor);
}

void Call::add_scalar(const ir::Scalar& type, ir::Constant value) {
  kinds.push_back({.scalar = type});
  scalars.push_back(value.bits);
}

BoundInputs::BoundInputs(Call& call, const std::shared_ptr<OpenDevice>& device, std::span<const std::uint32_t> left_out)
    : call_(call),
      buffers_(call.list<SharedBuffer>(call.inputs.size())),
      inputs_(call.list<polykern_input>(call.inputs.size())) {
  for (const Tensor* tensor : call.inputs) {
    const std::size_t input = inputs_.size();
    const bool bound = std::ranges::count(left_out, input) == 0;
    const View* view = call.view_of(input);
    if (bound) buffers_.push_back((view != nullptr ? *view->base : Access::storage(*tensor)).on(device));
    inputs_.push_back({bound ? buffers_.back()->block().buffer : nullptr, call.bound_shape(input).begin()});
  }
}

polykern_launch BoundInputs::launch(polykern_buffer* const* outputs) const {
  const auto grid = [&](std::size_t axis) { return static_cast<std::int32_t>(call_.sizes[axis]); };
  return {.size = sizeof(polykern_launch),
          .grid = {grid(0), grid(1), grid(2)},
          .inputs = inputs_.data(),
          .scalars = call_.scalars.data(),
          .outputs = outputs};
}

}  // namespace polykern::core
