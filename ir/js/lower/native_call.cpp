#include "ir/js/lower/native_call.hpp"

#include <fmt/core.h>

#include "ir/js/syntax/problem.hpp"

namespace polykern::ir::js {
namespace {

using Base = NativeType::Base;

void add_floats(LoweringContext& context, Base base, const Primitive& component, std::vector<Value>& floats) {
  Builder& builder = context.builder;
  const Value number = context.operators.number(component);
  if (base == Base::integer) {
    const Value whole = context.operators.int32(number);
    floats.push_back(builder.convert(Type::f32, builder.apply(Op::shr, {whole, builder.i32(16)})));
    floats.push_back(builder.convert(Type::f32, builder.apply(Op::bit_and, {whole, builder.i32(UINT16_MAX)})));
  } else if (base == Base::boolean) {
    floats.push_back(builder.select(context.operators.truth(component), builder.f32(1), builder.f32(0)));
  } else {
    floats.push_back(builder.convert(Type::f32, number));
  }
}

std::vector<Value> floats_of(LoweringContext& context, const External& function, std::span<const JsValue> arguments) {
  const std::vector<NativeType>& parameters = function.native->parameters;
  if (arguments.size() != parameters.size()) {
    throw context.problem(fmt::format("the native function {} takes {} arguments, and is given {}",
                                      backquoted(function.name), parameters.size(), arguments.size()));
  }
  std::vector<Value> floats;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    std::vector<Primitive> components;
    if (context.arrays.flatten(arguments[index], components) != parameters[index].shape()) {
      throw context.problem(fmt::format("argument {} of {} does not have the shape of a `{}`", index + 1,
                                        backquoted(function.name), parameters[index].name));
    }
    for (const Primitive& component : components) add_floats(context, parameters[index].base, component, floats);
  }
  if (floats.empty()) floats.push_back(context.builder.f32(0));
  return floats;
}

}  // namespace

JsValue call_native(LoweringContext& context, const External& function, std::span<const JsValue> arguments) {
  Builder& builder = context.builder;
  const NativeType& type = function.native->result;
  const std::vector<Value> floats = floats_of(context, function, arguments);
  std::uint32_t entry = function.native->first_entry;
  const auto next_float = [&] { return builder.native(entry++, floats); };
  const std::function<JsValue(std::span<const std::uint32_t>)> result = [&](std::span<const std::uint32_t> shape) {
    if (!shape.empty()) {
      std::vector<JsValue> elements(shape.front());
      for (JsValue& element : elements) element = result(shape.subspan(1));
      return context.arrays.locals().gather(std::move(elements));
    }
    Value value = next_float();
    if (type.base == Base::boolean) value = builder.apply(Op::ne, {value, builder.f32(0)});
    if (type.base == Base::integer) {
      const Value high = builder.apply(Op::shl, {builder.convert(Type::i32, value), builder.i32(16)});
      value = builder.apply(Op::add, {high, builder.convert(Type::i32, next_float())});
    }
    return JsValue{context.operators.of(value)};
  };
  return result(type.shape());
}

}  // namespace polykern::ir::js
