#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "ir/js/lower/builtins.hpp"
#include "ir/js/lower/lowering.hpp"
#include "ir/js/syntax/problem.hpp"

namespace polykern::ir::js {
namespace {

bool is_return(const Node& node) { return node.syntax == Syntax::return_; }

/// The value of a function's only `return`, if that is its last statement.
const Node* sole_result(const Node& function) {
  const std::vector<Node*>& body = function.body().children;
  const auto returns = [](const Node* statement) {
    return statement->syntax != Syntax::function && any_node(*statement, is_return);
  };
  if (body.empty() || !is_return(*body.back()) || std::any_of(body.begin(), body.end() - 1, returns)) return nullptr;
  return body.back()->children[0];
}

/// A variable that no helper assigns to.
bool is_callers_own(const Node& node) {
  return node.syntax == Syntax::name && node.binding != nullptr && node.binding->varies &&
         !node.binding->assigned_by_helper;
}

/// Passes one component to a native function, by the convention that syntax/native.hpp describes.
void add_floats(LoweringContext& context, NativeType::Base base, const Primitive& component,
                std::vector<Value>& floats) {
  Builder& builder = context.builder;
  const Value number = context.operators.number(component);
  if (base == NativeType::Base::integer) {
    const Value whole = context.operators.int32(number);
    floats.push_back(builder.convert(Type::f32, builder.apply(Op::shr, {whole, builder.i32(16)})));
    floats.push_back(builder.convert(Type::f32, builder.apply(Op::bit_and, {whole, builder.i32(UINT16_MAX)})));
  } else if (base == NativeType::Base::boolean) {
    floats.push_back(builder.select(context.operators.truth(component), builder.f32(1), builder.f32(0)));
  } else {
    floats.push_back(builder.convert(Type::f32, number));
  }
}

}  // namespace

std::vector<JsValue> Lowering::list(std::span<Node* const> nodes, bool for_call) {
  std::vector<JsValue> values;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    const Node* node = nodes[index];
    if (node == nullptr) {
      values.emplace_back().form = operators_.absent();
    } else if (node->syntax == Syntax::spread) {
      const JsValue array = expression((*node)[0]);
      require_array(array, (*node)[0]);
      std::ranges::move(arrays_.elements(array), std::back_inserter(values));
    } else {
      // A helper can use such a variable's array where it lies, which spares a copy at every call.
      const bool stays = for_call && is_callers_own(*node) &&
                         std::ranges::none_of(nodes.subspan(index + 1),
                                              [&](const Node* later) { return may_move_arrays(*later, *node); });
      values.push_back(stays ? expression(*node) : pinned(*node));
    }
  }
  return values;
}

JsValue Lowering::call(const Node& node, Use use) {
  const Node& callee = node[0];
  const bool fills = callee.syntax == Syntax::member && callee.text == "fill";
  const JsValue target = fills ? pinned(callee[0]) : expression(callee);
  const auto* builtin = target.as<Builtin>();
  if (builtin != nullptr && builtin->name == "console.log" && !fills && node.text != "new") return console_log(node);
  std::vector<JsValue> arguments = list(node.rest(), true);
  at(node);
  if (fills) {
    require_array(target, callee[0]);
    return fill(target, arguments);
  }
  if (node.text == "new" && (builtin == nullptr || !builtin->name.ends_with("Array"))) {
    throw Problem(node.position, "a kernel cannot make an object", "`new` works on `Array` and the typed arrays");
  }
  if (const auto* function = target.as<FunctionValue>())
    return inline_call(*function->node, std::move(arguments), node, use);
  if (builtin == nullptr) {
    throw Problem(node.position, fmt::format("{} is {}, not a function", name_for(callee), kind_of(target)),
                  "index an array with square brackets");
  }
  if (const External* external = builtin->external) {
    if (external->native) return native_call(*external, arguments);
    const auto which = std::ranges::find(module_.live_values, external->name) - module_.live_values.begin();
    return {operators_.of(builder_.scalar(first_live_value_ + static_cast<std::uint32_t>(which)))};
  }
  if (builtin->name != "this.color") return call_builtin(context_, builtin->name, std::move(arguments));
  return color(std::move(arguments));
}

JsValue Lowering::color(std::vector<JsValue> arguments) {
  if (!signature_.graphical)
    throw context_.problem("`this.color` needs a graphical kernel", "turn on the `graphical` setting");
  const auto* whole = arguments.size() == 1 ? arguments[0].as<TensorView>() : nullptr;
  if (whole != nullptr && builder_.outline().inputs[whole->input].shape.size() == whole->indices.size() + 3) {
    arguments[0] = own_pixel(arguments[0]);
  }
  for (JsValue& argument : arguments) argument = flat_.completed(std::move(argument), arguments.size() == 1 ? 1 : 0);
  result_.give_color(arguments);
  return {operators_.undefined()};
}

std::vector<Value> Lowering::native_arguments(const External& function, std::span<const JsValue> arguments) {
  const std::vector<NativeType>& parameters = function.native->parameters;
  if (arguments.size() != parameters.size()) {
    throw context_.problem(fmt::format("the native function {} takes {} arguments, and is given {}",
                                       backquoted(function.name), parameters.size(), arguments.size()));
  }
  std::vector<Value> floats;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    std::vector<Primitive> components;
    const std::vector<std::uint32_t> shape = parameters[index].shape();
    if (arrays_.flatten(flat_.completed(arguments[index], shape.size()), components) != shape) {
      throw context_.problem(fmt::format("argument {} of {} does not have the shape of a `{}`", index + 1,
                                         backquoted(function.name), parameters[index].name));
    }
    for (const Primitive& component : components) add_floats(context_, parameters[index].base, component, floats);
  }
  if (floats.empty()) floats.push_back(builder_.f32(0));
  return floats;
}

JsValue Lowering::native_call(const External& function, std::span<const JsValue> arguments) {
  const NativeType& type = function.native->result;
  const std::vector<Value> floats = native_arguments(function, arguments);
  std::uint32_t entry = function.native->first_entry;
  const auto next_float = [&] { return builder_.native(entry++, floats); };
  const std::function<JsValue(std::span<const std::uint32_t>)> result = [&](std::span<const std::uint32_t> shape) {
    if (!shape.empty()) {
      std::vector<JsValue> elements(shape.front());
      for (JsValue& element : elements) element = result(shape.subspan(1));
      return arrays_.locals().gather(std::move(elements));
    }
    Value value = next_float();
    if (type.base == NativeType::Base::boolean) value = builder_.apply(Op::ne, {value, builder_.f32(0)});
    if (type.base == NativeType::Base::integer) {
      const Value high = builder_.apply(Op::shl, {builder_.convert(Type::i32, value), builder_.i32(16)});
      value = builder_.apply(Op::add, {high, builder_.convert(Type::i32, next_float())});
    }
    return JsValue{operators_.of(value)};
  };
  return result(type.shape());
}

/// The pixel under the middle of this cell, when the image is stretched over the output.
JsValue Lowering::own_pixel(const JsValue& image) {
  JsValue part = image;
  for (const std::string_view axis : {"y", "x"}) {
    const auto of_this = [&](const char* owner) { return member_of_this(owner, axis).as<Primitive>()->value; };
    const Value middle = builder_.apply(Op::add, {of_this("this.thread"), operators_.literal(0.5)});
    const Value scale = builder_.apply(Op::div, {arrays_.length(part), of_this("this.output")});
    part = arrays_.element(part, builder_.apply(Op::mul, {middle, scale}));
  }
  return part;
}

JsValue Lowering::fill(const JsValue& array, const std::vector<JsValue>& arguments) {
  if (arguments.empty()) throw Problem(builder_.position(), "`fill` needs a value", "write `fill(0)`");
  const Value length = arrays_.length(array);
  // As in JavaScript, a negative end counts from the back.
  const auto end_at = [&](std::size_t index, Value otherwise) {
    const auto* given = index < arguments.size() ? arguments[index].as<Primitive>() : nullptr;
    if (index < arguments.size() && given == nullptr)
      throw Problem(builder_.position(), "the ends of `fill` must be numbers");
    if (given == nullptr) return otherwise;
    const Value end = builder_.select(operators_.truth(*given), builder_.apply(Op::trunc, {operators_.number(*given)}),
                                      operators_.literal(0));
    const Value placed = builder_.select(builder_.apply(Op::lt, {end, operators_.literal(0)}),
                                         builder_.apply(Op::add, {length, end}), end);
    return builder_.select(operators_.has_tag(*given, TypeTag::undefined), otherwise, placed);
  };
  const Value begin = end_at(1, operators_.literal(0));
  const Value end = end_at(2, length);
  // Every element shares the one array that it is filled with.
  const JsValue value = flat_.completed(arguments[0]);
  const auto size = operators_.known(length);
  arrays_.locals().repeat(size ? static_cast<std::uint32_t>(*size) : arrays_.fixed_length(array), [&](Value index) {
    const Value inside =
        builder_.apply(Op::bit_and, {builder_.apply(Op::le, {begin, index}), builder_.apply(Op::lt, {index, end})});
    builder_.if_(arguments.size() == 1 ? builder_.boolean(true) : inside, [&] { arrays_.assign(array, index, value); });
  });
  return array;
}

JsValue Lowering::inline_call(const Node& function, std::vector<JsValue> arguments, const Node& call, Use use) {
  const std::string_view name = function.text.empty() ? call[0].text : function.text;
  if (std::ranges::find(entered_, &function) != entered_.end()) throw recursion_problem(call.position, name);
  const auto mapped = std::ranges::find(mapped_, &function, &std::pair<const Node*, CellResult>::first);
  if (mapped != mapped_.end()) use = Use::value;
  if (use == Use::value && !module_.gpu_js && may_return_nothing(function)) {
    throw Problem(call.position,
                  fmt::format("the value of {} is used, but it can end without returning one", backquoted(name)),
                  "end every path through it with `return` and a value");
  }

  count_steps(function.declared.size(), call);
  entered_.push_back(&function);
  JsValue result;
  if (const Node* value = sole_result(function)) {
    in_scope(function.declared, [&] {
      bind_parameters(function, std::move(arguments));
      const std::span body = function.body().children;
      statements(body.first(body.size() - 1));
      result = expression(*value, use);
    });
  } else {
    Variable returned = new_variable(fmt::format("what {} returns", backquoted(name)));
    in_scope(function.declared, [&] {
      bind_parameters(function, std::move(arguments));
      run_body(function, {.use = use, .give = [&](const JsValue& given) { returned.assign(given); }});
    });
    result = std::move(returned).take();
  }
  entered_.pop_back();
  at(call);
  if (result.is<FunctionValue>()) {
    throw Problem(call.position, backquoted(name) + " returns a function, and a kernel cannot keep one",
                  "call it there, and return its value");
  }
  result = flat_.as_declared(std::move(result), types_of(function).result);
  if (mapped != mapped_.end()) mapped->second.give(flat_.completed(result));
  return result;
}

void Lowering::bind_parameters(const Node& function, std::vector<JsValue> arguments) {
  arguments.resize(function.parameters().size(), {operators_.undefined()});
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const DeclaredType type = types_of(function).of_parameter(index, function[index].text);
    bind(function[index], flat_.as_declared(std::move(arguments[index]), type), true);
  }
}

void Lowering::run_body(const Node& function, Frame frame) {
  builder_.block([&](Label end) {
    frame.end = end;
    frames_.push_back(frame);
    statements(function.body().children);
    frames_.pop_back();
  });
}

}  // namespace polykern::ir::js
