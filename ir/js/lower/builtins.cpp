#include "ir/js/lower/builtins.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <map>
#include <numbers>
#include <span>

#include "ir/atomics.hpp"
#include "ir/evaluate.hpp"
#include "ir/frontend/limits.hpp"
#include "ir/js/syntax/problem.hpp"

namespace polykern::ir::js {
namespace {

using Limits = std::numeric_limits<double>;

const std::map<std::string_view, double>& constants() {
  static const std::map<std::string_view, double> kConstants{
      {"NaN", Limits::quiet_NaN()},
      {"Infinity", Limits::infinity()},
      {"Math.E", std::numbers::e},
      {"Math.PI", std::numbers::pi},
      {"Math.LN2", std::numbers::ln2},
      {"Math.LN10", std::numbers::ln10},
      {"Math.LOG2E", std::numbers::log2e},
      {"Math.LOG10E", std::numbers::log10e},
      {"Math.SQRT2", std::numbers::sqrt2},
      {"Math.SQRT1_2", std::numbers::sqrt2 / 2},
      {"Number.NaN", Limits::quiet_NaN()},
      {"Number.POSITIVE_INFINITY", Limits::infinity()},
      {"Number.NEGATIVE_INFINITY", -Limits::infinity()},
      {"Number.EPSILON", Limits::epsilon()},
      {"Number.MAX_VALUE", Limits::max()},
      {"Number.MIN_VALUE", Limits::denorm_min()},
      {"Number.MAX_SAFE_INTEGER", kMaxWhole - 1},
      {"Number.MIN_SAFE_INTEGER", 1 - kMaxWhole},
  };
  return kConstants;
}

const std::map<std::string_view, ArrayKind>& constructors() {
  static const std::map<std::string_view, ArrayKind> kConstructors{
      {"Array", ArrayKind::any},        {"Float64Array", ArrayKind::f64},
      {"Float32Array", ArrayKind::f32}, {"Int32Array", ArrayKind::i32},
      {"Uint32Array", ArrayKind::u32},  {"Int16Array", ArrayKind::i16},
      {"Uint16Array", ArrayKind::u16},  {"Int8Array", ArrayKind::i8},
      {"Uint8Array", ArrayKind::u8},    {"Uint8ClampedArray", ArrayKind::u8_clamped},
  };
  return kConstructors;
}

const std::map<std::string_view, Atomic>& atomic_functions() {
  static const std::map<std::string_view, Atomic> kFunctions{
      {"Atomics.load", Atomic::load},         {"Atomics.store", Atomic::store},
      {"Atomics.exchange", Atomic::exchange}, {"Atomics.compareExchange", Atomic::compare_exchange},
      {"Atomics.add", Atomic::add},           {"Atomics.sub", Atomic::add},
      {"Atomics.min", Atomic::min},           {"Atomics.max", Atomic::max},
      {"Atomics.and", Atomic::bit_and},       {"Atomics.or", Atomic::bit_or},
      {"Atomics.xor", Atomic::bit_xor},
  };
  return kFunctions;
}

struct BuiltinCall {
  Builder& builder;
  Operators& operators;
  RandomStream& random;
  std::span<const Primitive> arguments;

  [[nodiscard]] Value operator[](std::size_t index) const { return operators.number(arguments[index]); }
  /// `Number.isNaN` and its kin do not convert their argument.
  [[nodiscard]] Value of_a_number(Value holds) const {
    return builder.apply(Op::bit_and, {operators.has_tag(arguments[0], TypeTag::number), holds});
  }
};

struct NumberFunction {
  std::size_t arguments;
  std::function<Value(const BuiltinCall&)> lower;
};

/// The `Math` functions that are just the operation of their name.
constexpr std::array kMathOps{Op::abs,  Op::acos,  Op::acosh, Op::asin, Op::asinh, Op::atan,  Op::atan2, Op::atanh,
                              Op::cbrt, Op::ceil,  Op::cos,   Op::cosh, Op::exp,   Op::expm1, Op::floor, Op::fround,
                              Op::log,  Op::log10, Op::log1p, Op::log2, Op::pow,   Op::round, Op::sign,  Op::sin,
                              Op::sinh, Op::sqrt,  Op::tan,   Op::tanh, Op::trunc};

using NumberFunctions = std::map<std::string, NumberFunction, std::less<>>;

NumberFunctions with_math_ops(NumberFunctions functions) {
  for (const Op op : kMathOps) {
    const auto count = static_cast<std::size_t>(info(op).operands);
    const auto lower = [=](const BuiltinCall& call) {
      return count == 1 ? call.builder.apply(op, {call[0]}) : call.builder.apply(op, {call[0], call[1]});
    };
    functions[fmt::format("Math.{}", info(op).name)] = {count, lower};
  }
  return functions;
}

Value fold_arguments(const BuiltinCall& call, Op op, double of_none) {
  if (call.arguments.empty()) return call.operators.literal(of_none);
  Value result = op == Op::hypot && call.arguments.size() == 1 ? call.builder.apply(Op::abs, {call[0]}) : call[0];
  for (std::size_t index = 1; index < call.arguments.size(); ++index)
    result = call.builder.apply(op, {result, call[index]});
  return result;
}

Value is_nan(const BuiltinCall& call) { return call.builder.apply(Op::ne, {call[0], call[0]}); }

Value is_below(const BuiltinCall& call, double limit) {
  return call.builder.apply(Op::lt, {call.builder.apply(Op::abs, {call[0]}), call.operators.literal(limit)});
}

Value is_integer_below(const BuiltinCall& call, double limit) {
  const Value whole = call.builder.apply(Op::eq, {call.builder.apply(Op::trunc, {call[0]}), call[0]});
  return call.of_a_number(call.builder.apply(Op::bit_and, {whole, is_below(call, limit)}));
}

Value imul(const BuiltinCall& call) {
  return call.builder.apply(Op::mul, {call.operators.int32(call[0]), call.operators.int32(call[1])});
}

const NumberFunctions& functions() {
  static const NumberFunctions kFunctions = with_math_ops({
      {"Math.imul", {2, imul}},
      {"Math.random", {0, [](const BuiltinCall& call) { return call.random.next(); }}},
      {"Math.clz32",
       {1, [](const BuiltinCall& call) { return call.builder.apply(Op::clz, {call.operators.int32(call[0])}); }}},
      {"Math.min", {0, [](const BuiltinCall& call) { return fold_arguments(call, Op::min, Limits::infinity()); }}},
      {"Math.max", {0, [](const BuiltinCall& call) { return fold_arguments(call, Op::max, -Limits::infinity()); }}},
      {"Math.hypot", {0, [](const BuiltinCall& call) { return fold_arguments(call, Op::hypot, 0); }}},
      {"isNaN", {1, is_nan}},
      {"isFinite", {1, [](const BuiltinCall& call) { return is_below(call, Limits::infinity()); }}},
      {"Number", {1, [](const BuiltinCall& call) { return call[0]; }}},
      {"Boolean", {1, [](const BuiltinCall& call) { return call.operators.truth(call.arguments[0]); }}},
      {"Number.isNaN", {1, [](const BuiltinCall& call) { return call.of_a_number(is_nan(call)); }}},
      {"Number.isFinite",
       {1, [](const BuiltinCall& call) { return call.of_a_number(is_below(call, Limits::infinity())); }}},
      {"Number.isInteger", {1, [](const BuiltinCall& call) { return is_integer_below(call, Limits::infinity()); }}},
      {"Number.isSafeInteger", {1, [](const BuiltinCall& call) { return is_integer_below(call, kMaxWhole); }}},
  });
  return kFunctions;
}

void require_numbers(const LoweringContext& context, const std::string& name, std::span<const JsValue> arguments) {
  for (const JsValue& argument : arguments) {
    if (argument.is<Primitive>()) continue;
    throw context.problem(fmt::format("{} takes numbers, and is given {}", backquoted(name), kind_of(argument)),
                          "pass its elements one by one");
  }
}

JsValue construct(LoweringContext& context, const std::string& name, ArrayKind kind, std::vector<JsValue> arguments) {
  if (kind == ArrayKind::any && (arguments.size() != 1 || arguments[0].is_array()))
    return context.arrays.locals().gather(std::move(arguments));
  if (arguments.size() != 1)
    throw context.problem(backquoted(name) + " takes one argument", "give it a size or an array");
  if (arguments[0].is_array()) {
    std::vector<JsValue> elements = context.arrays.elements(arguments[0]);
    require_numbers(context, name, elements);
    return context.arrays.locals().gather(std::move(elements), kind);
  }
  require_numbers(context, name, arguments);
  const auto size = context.operators.known(context.operators.number(*arguments[0].as<Primitive>()));
  if (!size) {
    throw context.problem("the size of a local array must be known at compile time",
                          "use a literal, a constant or a `const` made from those, large enough for any data");
  }
  if (!is_whole(*size) || *size < 0)
    throw context.problem(fmt::format("{} is not a size for an array", *size), "round it");
  return {
      context.arrays.locals().make(static_cast<std::uint32_t>(std::min<double>(*size, kMaxLocalElements + 1)), kind)};
}

/// Gives the number that the function returns. `numbers` are the index and the values.
Value apply_atomic(LoweringContext& context, const std::string& name, const JsValue& array,
                   std::span<const Value> numbers) {
  Builder& builder = context.builder;
  if (const auto* choice = array.as<ArrayChoice>()) {
    const std::uint32_t result = builder.add_slot({.type = Type::number});
    builder.store(result, context.operators.literal(0));
    context.arrays.branch_on(
        *choice, [&](const JsValue& option) { builder.store(result, apply_atomic(context, name, option, numbers)); });
    return builder.load(result);
  }
  const auto* tensor = array.as<TensorView>();
  if (tensor == nullptr || context.arrays.source_of(*tensor).image) {
    const std::string given = tensor != nullptr ? "an image" : "a local array";
    throw context.problem(fmt::format("{} takes a writable argument, and is given {}", backquoted(name),
                                      array.is_array() ? given : kind_of(array)),
                          "give it the array, the index and the value apart; anything else takes a plain assignment");
  }
  const Atomic what = atomic_functions().at(name);
  const Element element = builder.outline().inputs[tensor->input].element;
  if (!applies_to(what, element)) {
    throw context.problem(fmt::format("{} works on integers, and {} holds {}", backquoted(name),
                                      context.arrays.source_of(*tensor).description, name_of(element)),
                          "pass a tensor of integers");
  }
  const Value old = context.arrays.change(what, *tensor, numbers[0], numbers.subspan(1));
  if (old) return context.operators.of(old).value;
  if (is_float(value_type(element))) return numbers[1];
  const Value is_number = builder.apply(Op::eq, {numbers[1], numbers[1]});
  return builder.select(is_number, builder.apply(Op::trunc, {numbers[1]}), context.operators.literal(0));
}

JsValue call_atomics(LoweringContext& context, const std::string& name, std::span<const JsValue> arguments) {
  const std::size_t values = argument_count(atomic_functions().at(name));
  if (arguments.size() != 2 + values || !std::ranges::all_of(arguments.subspan(1), &JsValue::is<Primitive>)) {
    constexpr std::array kTakes{" and an index", ", an index and a value",
                                ", an index, an expected value and a new one"};
    throw context.problem(fmt::format("{} takes an array{}", backquoted(name), kTakes.at(values)),
                          "for several axes, give it a row: `a[y]`, and then `x`");
  }
  std::vector<Value> numbers;
  for (const JsValue& argument : arguments.subspan(1))
    numbers.push_back(context.operators.number(*argument.as<Primitive>()));
  if (name == "Atomics.sub") numbers[1] = context.builder.apply(Op::neg, {numbers[1]});
  return {context.operators.of(apply_atomic(context, name, arguments[0], numbers))};
}

}  // namespace

bool is_builtin_name(std::string_view name) {
  return name == "undefined" || name == "Math" || name == "Atomics" || name == "console" || name == "console.log" ||
         atomic_functions().contains(name) || constants().contains(name) || constructors().contains(name) ||
         functions().contains(name);
}

JsValue builtin_value(LoweringContext& context, const std::string& name) {
  if (name == "undefined") return {context.operators.undefined()};
  if (name == "Number.EPSILON" && !context.builder.outline().doubles) {
    throw context.problem("`Number.EPSILON` is the step of a double, and is lost in float32",
                          "write 2 ** -23, which is the step of a float32, or set `precision` to double");
  }
  if (const auto found = constants().find(name); found != constants().end())
    return {context.operators.of(context.operators.literal(found->second))};
  if (is_builtin_name(name)) return {Builtin{name}};
  std::vector<std::string_view> names{"console.log"};
  for (const auto& [known, what] : atomic_functions()) names.push_back(known);
  for (const auto& [known, value] : constants()) names.push_back(known);
  for (const auto& [known, function] : functions()) names.push_back(known);
  throw context.problem(backquoted(name) + " is not part of the kernel language",
                        suggestion(name, names, "write it as a helper"));
}

JsValue call_builtin(LoweringContext& context, const std::string& name, std::vector<JsValue> arguments) {
  if (const auto found = constructors().find(name); found != constructors().end())
    return construct(context, name, found->second, std::move(arguments));
  if (atomic_functions().contains(name)) return call_atomics(context, name, arguments);
  const auto found = functions().find(name);
  if (found == functions().end())
    throw context.problem(backquoted(name) + " is not a function", "name one of its members");
  if (arguments.size() < found->second.arguments) {
    throw context.problem(fmt::format("{} is given too few arguments", backquoted(name)),
                          fmt::format("it takes {}", found->second.arguments));
  }
  for (JsValue& argument : arguments) argument = context.flat.completed(std::move(argument));
  require_numbers(context, name, arguments);
  std::vector<Primitive> primitives;
  primitives.reserve(arguments.size());
  for (const JsValue& argument : arguments) primitives.push_back(*argument.as<Primitive>());
  return {context.operators.of(found->second.lower({context.builder, context.operators, context.random, primitives}))};
}

}  // namespace polykern::ir::js
