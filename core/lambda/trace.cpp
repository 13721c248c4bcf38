#include <polykern/detail/trace.hpp>

#include <fmt/core.h>
#include <polykern/error.hpp>

#include <algorithm>
#include <cmath>

#include "core/lambda/tracer.hpp"
#include "ir/atomics.hpp"
#include "ir/limits.hpp"
#include "ir/pixels.hpp"

namespace polykern::detail::trace {
namespace {

using core::Tracer;
using ir::Op;

/// Up to here an array is cleared element by element, so that it can live in registers.
constexpr std::size_t kMaxUnrolled = 32;

/// The ids of variables from here on are those of the tracer's `elements`.
constexpr std::uint32_t kFirstElement = 1U << 31U;

ir::Type in_ir(Type type) {
  constexpr std::array kTypes{ir::Type::boolean, ir::Type::i32, ir::Type::u32, ir::Type::f32, ir::Type::f64};
  if (type == Type::f32 && Tracer::current().builder.outline().doubles) return ir::Type::f64;
  return kTypes.at(static_cast<std::size_t>(type));
}

std::vector<ir::Value> values_of(const Tracer& tracer, std::span<const Handle> handles) {
  std::vector<ir::Value> values(handles.size());
  std::ranges::transform(handles, values.begin(), [&](Handle handle) { return tracer.value(handle); });
  return values;
}

std::string next_parameter(const Tracer& tracer) { return fmt::format("#{}", tracer.source->parameters.size() + 1); }

/// Gives the old value, but for a store.
ir::Value change(Tracer& tracer, ir::Atomic what, Handle place, std::span<const Handle> arguments) {
  const auto& [input, indices, where] = tracer.elements.at(tracer.id(place) - kFirstElement);
  tracer.at(where);
  const ir::Type type = ir::value_type(tracer.builder.outline().inputs[input].element);
  std::vector<ir::Value> values = values_of(tracer, arguments);
  for (ir::Value& value : values) value = tracer.convert(type, value);
  const ir::Value old = tracer.builder.atomic(what, input, indices, values);
  return old.type == ir::Type::f32 ? tracer.convert(in_ir(Type::f32), old) : old;
}

void count_turn(Tracer& tracer, std::uint32_t turns, ir::Label end) {
  ir::Builder& builder = tracer.builder;
  const ir::Value made = builder.load(turns);
  builder.if_(builder.apply(Op::le, {builder.u32(*tracer.settings.loop_max_iterations), made}), [&] {
    builder.fail(ir::Failure::loop_limit);
    builder.break_(end);
  });
  builder.store(turns, builder.apply(Op::add, {made, builder.u32(1)}));
}

}  // namespace

Handle constant(Type type, double value) {
  Tracer& tracer = Tracer::current();
  if (type == Type::boolean) return tracer.handle(tracer.builder.boolean(value != 0));
  if (ir::is_float(in_ir(type))) return tracer.handle(tracer.builder.constant(in_ir(type), value));
  if (std::isnan(value) || value < INT32_MIN || value > UINT32_MAX) {
    throw InvalidError(fmt::format("the number {} does not fit a kernel's 32-bit integers", value));
  }
  return tracer.handle(
      tracer.builder.constant(ir::Constant::of_integer(in_ir(type), static_cast<std::int64_t>(value))));
}

Handle compute(std::string_view operation, std::initializer_list<Handle> operands) {
  Tracer& tracer = Tracer::current();
  return tracer.handle(tracer.builder.apply(ir::op_named(operation).value(), values_of(tracer, operands)));
}

Handle convert(Type type, Handle value) {
  Tracer& tracer = Tracer::current();
  return tracer.handle(tracer.convert(in_ir(type), tracer.value(value)));
}

Handle reinterpret(Type type, Handle value) {
  Tracer& tracer = Tracer::current();
  const ir::Value bits = tracer.value(value);
  if ((type == Type::f32) == ir::is_float(bits.type)) return convert(type, value);
  // The bits are a float32's, even where a `Float` is held in f64.
  if (type == Type::f32) return convert(type, tracer.handle(tracer.builder.cast(Op::bitcast, ir::Type::f32, bits)));
  return tracer.handle(tracer.builder.cast(Op::bitcast, in_ir(type), tracer.builder.convert(ir::Type::f32, bits)));
}

Handle random() {
  Tracer& tracer = Tracer::current();
  return tracer.handle(tracer.random.next());
}

Handle coordinate(std::uint32_t axis) {
  Tracer& tracer = Tracer::current();
  const bool flipped = axis == 1 && tracer.source->graphical;
  return tracer.handle(flipped ? ir::row_from_bottom(tracer.builder) : tracer.builder.cell(axis));
}

Handle output_size(std::uint32_t axis) {
  Tracer& tracer = Tracer::current();
  return tracer.handle(tracer.builder.grid(axis));
}

Handle add_scalar(Type type) {
  Tracer& tracer = Tracer::current();
  std::vector<ir::Scalar>& scalars = tracer.builder.outline().scalars;
  scalars.push_back({in_ir(type), ir::is_integer(in_ir(type)) ? ir::bounds_of(in_ir(type)) : ir::Bounds()});
  tracer.source->add_parameter(next_parameter(tracer), scalars.back());
  return tracer.handle(tracer.builder.scalar(static_cast<std::uint32_t>(scalars.size() - 1)));
}

Handle add_input(DType dtype, std::size_t rank, bool image) {
  Tracer& tracer = Tracer::current();
  std::vector<ir::Input>& inputs = tracer.builder.outline().inputs;
  inputs.push_back({static_cast<ir::Element>(dtype), std::vector(rank, ir::Bounds{0, ir::kMaxAxis})});
  tracer.source->add_parameter(next_parameter(tracer), ir::TensorType{inputs.back(), image});
  return tracer.handle(static_cast<std::uint32_t>(inputs.size() - 1));
}

Handle length(Handle input, std::size_t axis, Where where) {
  Tracer& tracer = Tracer::current();
  const std::uint32_t index = tracer.id(input);
  if (axis >= tracer.builder.outline().inputs[index].shape.size()) Tracer::refuse(where, "the array has no such axis");
  return tracer.handle(tracer.builder.length(index, axis));
}

Handle read(Handle input, std::span<const Handle> indices, Where where) {
  Tracer& tracer = Tracer::current();
  tracer.at(where);
  return tracer.handle(tracer.builder.read(tracer.id(input), values_of(tracer, indices)));
}

Handle element(Handle input, std::span<const Handle> indices, Where where) {
  Tracer& tracer = Tracer::current();
  tracer.elements.push_back({tracer.id(input), values_of(tracer, indices), where});
  return tracer.handle(kFirstElement + static_cast<std::uint32_t>(tracer.elements.size() - 1));
}

Handle atomic(std::string_view operation, Handle element, std::initializer_list<Handle> values) {
  Tracer& tracer = Tracer::current();
  return tracer.handle(change(tracer, ir::atomic_named(operation).value(), element, values));
}

Handle add_variable(Type type, std::size_t length) {
  Tracer& tracer = Tracer::current();
  ir::Builder& builder = tracer.builder;
  if (length > ir::kMaxLocalElements)
    throw InvalidError(fmt::format("a local array may have {} elements at most", ir::kMaxLocalElements));
  const auto count = static_cast<std::int32_t>(length);
  const std::uint32_t slot = builder.add_slot({in_ir(type), static_cast<std::uint32_t>(length)});
  // In a loop, each turn has a new one.
  const auto clear = [&](ir::Value index) { builder.store(slot, index, builder.constant(in_ir(type), 0)); };
  if (length == 0) clear({});
  for (std::int32_t index = 0; length <= kMaxUnrolled && index < count; ++index) clear(builder.i32(index));
  if (length > kMaxUnrolled) {
    builder.for_(builder.i32(0), builder.i32(count), 1, [&](ir::Value index, ir::Label) { clear(index); });
  }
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

void branch(Handle condition, bool when, const std::function<void()>& body, Where where) {
  Tracer& tracer = Tracer::current();
  const auto arm = [&](bool which) {
    return [&, which] {
      if (which == when) tracer.in_scope(where, body);
    };
  };
  tracer.builder.if_(tracer.value(condition), arm(true), arm(false));
}

// It has the shape of a loop from JavaScript, and the same pass finds those that are counted.
void loop(const std::function<Handle()>& test, const std::function<void(Handle)>& body,
          const std::function<void()>& step, Where where) {
  Tracer& tracer = Tracer::current();
  ir::Builder& builder = tracer.builder;
  const std::uint32_t turns = tracer.id(add_variable(Type::u32, 0));
  const auto turn = [&](ir::Label end) {
    builder.if_(tracer.value(test()), {}, [&] { builder.break_(end); });
    tracer.at(where);
    if (tracer.settings.loop_max_iterations) count_turn(tracer, turns, end);
    builder.block([&](ir::Label next_turn) {
      tracer.loops.push_back({end, next_turn});
      tracer.in_scope(where, [&] { body(tracer.handle(static_cast<std::uint32_t>(tracer.loops.size() - 1))); });
      tracer.loops.pop_back();
    });
    step();
  };
  builder.loop([&](ir::Label end) { tracer.in_scope(where, [&] { turn(end); }); });
}

void jump(const Handle* loop, bool to_next_turn, Where where) {
  Tracer& tracer = Tracer::current();
  if (tracer.loops.empty()) {
    Tracer::refuse(where,
                   to_next_turn ? "there is no loop around this continue_" : "there is no loop around this break_");
  }
  const Tracer::Loop& target = loop != nullptr ? tracer.loops[tracer.id(*loop)] : tracer.loops.back();
  tracer.builder.break_(to_next_turn ? target.next_turn : target.end);
}

void kernel(Type result, bool graphical, const std::function<void()>& body) {
  Tracer& tracer = Tracer::current();
  tracer.source->graphical = graphical;
  tracer.outputs.push_back({in_ir(result)});
  tracer.builder.block([&](ir::Label end) {
    tracer.end = end;
    body();
  });
}

void give_result(const Components& result, Where where) {
  Tracer& tracer = Tracer::current();
  tracer.give(0, result, where);
  leave();
}

void leave() {
  Tracer& tracer = Tracer::current();
  tracer.builder.break_(tracer.end);
}

void keep(std::string_view name, const Components& output, Where where) {
  Tracer& tracer = Tracer::current();
  std::vector<std::string>& names = tracer.source->map_names;
  const auto index = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
  if (index == names.size()) {
    names.emplace_back(name);
    tracer.outputs.push_back({in_ir(output.type)});
  }
  if (tracer.outputs[index + 1].type != in_ir(output.type)) {
    Tracer::refuse(where, fmt::format("'{}' is kept with another type elsewhere", name));
  }
  tracer.give(index + 1, output, where);
}

}  // namespace polykern::detail::trace
