#include "ir/js/lower/atomics.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "ir/atomics.hpp"
#include "ir/js/syntax/problem.hpp"

namespace polykern::ir::js {
namespace {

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

/// Gives the number that the function returns. `numbers` are the index and the values.
Value apply(LoweringContext& context, const std::string& name, const JsValue& array, std::span<const Value> numbers) {
  Builder& builder = context.builder;
  if (const auto* choice = array.as<ArrayChoice>()) {
    const std::uint32_t result = builder.add_slot({.type = Type::number});
    builder.store(result, context.operators.literal(0));
    context.arrays.branch_on(
        *choice, [&](const JsValue& option) { builder.store(result, apply(context, name, option, numbers)); });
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

}  // namespace

std::vector<std::string_view> atomics_names() {
  std::vector<std::string_view> names;
  for (const auto& [name, what] : atomic_functions()) names.push_back(name);
  return names;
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
  return {context.operators.of(apply(context, name, arguments[0], numbers))};
}

}  // namespace polykern::ir::js
