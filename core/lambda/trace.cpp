// The parameters and variables of a trace.
#include <polykern/detail/trace.hpp>

#include <fmt/ranges.h>
#include <polykern/error.hpp>

#include <utility>
#include "core/element.hpp"

#include "core/lambda/tracer.hpp"
#include "ir/atomics.hpp"
#include "ir/frontend/limits.hpp"
#include "ir/frontend/pixels.hpp"

namespace polykern::detail::trace {
namespace {

using core::Tracer;

/// Up to here an array is filled element by element, so that it can live in registers.
constexpr std::size_t kMaxUnrolled = 32;

/// The ids of variables from here on are those of the tracer's `elements`.
constexpr std::uint32_t kFirstElement = 1U << 31U;

std::string next_parameter(const Tracer& tracer) { return fmt::format("#{}", tracer.source->parameters.size() + 1); }

/// Gives the old value, but for a store.
ir::Value change(Tracer& tracer, ir::Atomic what, Handle place, std::span<const Handle> arguments) {
  const auto& [input, indices, where] = tracer.elements.at(tracer.id(place) - kFirstElement);
  tracer.at(where);
  const ir::Type type = ir::value_type(tracer.builder.outline().inputs[input].element);
  std::vector<ir::Value> values = tracer.values(arguments);
  for (ir::Value& value : values) value = core::converted(tracer.builder, type, value);
  return tracer.builder.atomic(what, input, indices, values);
}

}  // namespace

Indices::operator std::span<const Handle>() const { return std::span(all).first(count); }

void Components::add(Type type, Handle value, bool is_traced) {
  types |= 1U << static_cast<unsigned>(type);
  from_host = from_host && !is_traced;
  values.push_back(value);
}

void Components::add_axis(std::size_t size) { shape.push_back(static_cast<std::uint32_t>(size)); }

Handle random() {
  Tracer& tracer = Tracer::current();
  return tracer.handle(tracer.random.next());
}

Handle coordinate(std::uint32_t axis) {
  Tracer& tracer = Tracer::current();
  const bool flipped = axis == 1 && tracer.source->graphical;
  return tracer.handle(flipped ? ir::row_from_bottom(tracer.builder)
                               : ir::coordinate(tracer.builder, Tracer::kFolded, axis));
}

Handle output_size(std::uint32_t axis) {
  Tracer& tracer = Tracer::current();
  return tracer.handle(ir::output_size(tracer.builder, Tracer::kFolded, axis));
}

Handle add_scalar(Type type) {
  Tracer& tracer = Tracer::current();
  std::vector<ir::Scalar>& scalars = tracer.builder.outline().scalars;
  const ir::Type held = tracer.type_of(type);
  scalars.push_back({held, ir::is_integer(held) ? ir::bounds_of(held) : ir::Bounds()});
  tracer.source->add_parameter(next_parameter(tracer), scalars.back());
  return tracer.handle(tracer.builder.scalar(static_cast<std::uint32_t>(scalars.size() - 1)));
}

Handle add_input(DType dtype, std::size_t rank, bool image) {
  Tracer& tracer = Tracer::current();
  std::vector<ir::Input>& inputs = tracer.builder.outline().inputs;
  tracer.has_doubles = tracer.has_doubles || dtype == DType::f64;
  inputs.push_back({core::element_of(dtype), std::vector(rank, ir::Bounds{0, ir::kMaxAxis})});
  tracer.source->add_parameter(next_parameter(tracer), ir::TensorType{inputs.back(), image});
  return tracer.handle(static_cast<std::uint32_t>(inputs.size() - 1));
}

Handle length(Handle input, std::size_t axis, Where where) {
  Tracer& tracer = Tracer::current();
  const std::uint32_t index = tracer.id(input);
  if (axis >= tracer.builder.outline().inputs[index].shape.size()) Tracer::refuse(where, "the array has no such axis");
  return tracer.handle(tracer.builder.length(index, axis));
}

void require_axis(Handle length, std::span<const std::uint32_t> shape, Where where) {
  Tracer& tracer = Tracer::current();
  if (shape.empty()) Tracer::refuse(where, "the row or block has more axes than the value that it is to hold");
  const ir::Instruction& size = tracer.builder.definition(tracer.value(length));
  const bool is_known = size.op == ir::Op::constant;
  const ir::Bounds wanted = ir::Bounds::exactly(shape.front());
  const ir::Bounds given = is_known ? ir::Bounds::exactly(size.constant().integer())
                                    : tracer.builder.outline().inputs[size.input()].shape[size.axis()];
  if (!given.contains(wanted)) {
    Tracer::refuse(where, fmt::format("an axis of length {} cannot hold a value of shape [{}]", given.low,
                                      fmt::join(shape, ", ")));
  }
  if (is_known) return;
  tracer.builder.outline().inputs[size.input()].shape[size.axis()] = wanted;
  tracer.source->fix_axis(size.input(), size.axis(), shape.front());
}

void require_no_axis(std::span<const std::uint32_t> shape, Where where) {
  if (shape.empty()) return;
  Tracer::refuse(where, fmt::format("an element cannot hold a value of shape [{}]: the row or block needs more axes",
                                    fmt::join(shape, ", ")));
}

std::size_t checked_index(std::int64_t index, std::size_t size) {
  if (index >= 0 && std::cmp_less(index, size)) return static_cast<std::size_t>(index);
  throw InvalidError(fmt::format("index {} is out of range for a length of {}", index, size));
}

Handle read(Handle input, std::span<const Handle> indices, Where where) {
  Tracer& tracer = Tracer::current();
  tracer.at(where);
  ir::Builder& builder = tracer.builder;
  const auto element = [&] { return builder.read(tracer.id(input), tracer.values(indices)); };
  if (!builder.outline().report_out_of_range) return tracer.handle(element());
  // The read may now fail, which is an effect. In a block, `finish_branches` guards it, and no later read shares it.
  const std::uint32_t slot = builder.add_slot({value_type(builder.outline().inputs[tracer.id(input)].element)});
  builder.block([&](ir::Label) { builder.store(slot, element()); });
  return tracer.handle(builder.load(slot));
}

Handle element(Handle input, std::span<const Handle> indices, Where where) {
  Tracer& tracer = Tracer::current();
  tracer.elements.push_back({tracer.id(input), tracer.values(indices), where});
  return tracer.handle(kFirstElement + static_cast<std::uint32_t>(tracer.elements.size() - 1));
}

Handle atomic(std::string_view operation, Handle element, std::initializer_list<Handle> values, Where where) {
  Tracer& tracer = Tracer::current();
  if (element.id < kFirstElement) {
    Tracer::refuse(where, "an atomic takes an element of an InOut, and not a copy of one: declare it as `auto&`");
  }
  return tracer.handle(change(tracer, ir::atomic_named(operation).value(), element, values));
}

Handle add_variable(Type type, std::size_t length) {
  Tracer& tracer = Tracer::current();
  return add_filled_variable(type, length, tracer.handle(tracer.builder.constant(tracer.type_of(type), 0)));
}

Handle add_filled_variable(Type type, std::size_t length, Handle value) {
  Tracer& tracer = Tracer::current();
  ir::Builder& builder = tracer.builder;
  if (length > ir::kMaxLocalElements)
    throw InvalidError(fmt::format("a local array may have {} elements at most", ir::kMaxLocalElements));
  const auto count = static_cast<std::int32_t>(length);
  const std::uint32_t slot = builder.add_slot({tracer.type_of(type), static_cast<std::uint32_t>(length)});
  // In a loop, each iteration has a new one.
  const auto fill = [&](ir::Value index) { builder.store(slot, index, tracer.value(value)); };
  if (length == 0) fill({});
  for (std::int32_t index = 0; length <= kMaxUnrolled && index < count; ++index) fill(builder.i32(index));
  if (length > kMaxUnrolled) {
    builder.for_(builder.i32(0), builder.i32(count), 1, [&](ir::Value index, ir::Label) { fill(index); });
  }
  return tracer.handle(slot);
}

Handle add_variable_from(Handle value) {
  Tracer& tracer = Tracer::current();
  const ir::Value first = tracer.value(value);
  const std::uint32_t slot = tracer.builder.add_slot({first.type});
  tracer.builder.store(slot, first);
  return tracer.handle(slot);
}

Handle load(Handle variable, const Handle* index) {
  Tracer& tracer = Tracer::current();
  if (variable.id >= kFirstElement) return tracer.handle(change(tracer, ir::Atomic::load, variable, {}));
  return tracer.handle(tracer.builder.load(tracer.id(variable), index != nullptr ? tracer.value(*index) : ir::Value()));
}

void store(Handle variable, const Handle* index, Handle value) {
  Tracer& tracer = Tracer::current();
  if (variable.id >= kFirstElement) {
    change(tracer, ir::Atomic::store, variable, {&value, 1});
  } else {
    tracer.builder.store(tracer.id(variable), index != nullptr ? tracer.value(*index) : ir::Value(),
                         tracer.value(value));
  }
}

void* allocate(std::size_t bytes) { return Tracer::current().memory.allocate(bytes); }

}  // namespace polykern::detail::trace
