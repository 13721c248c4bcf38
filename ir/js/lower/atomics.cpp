#include "ir/js/lower/atomics.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "ir/atomics.hpp"
#include "ir/js/lower/variable.hpp"
#include "ir/js/problem.hpp"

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
Value apply(Workshop& shop, const std::string& name, const Term& array, std::span<const Value> numbers) {
  Builder& builder = shop.builder;
  if (const auto* choice = array.as<Choice>()) {
    const std::uint32_t result = builder.add_slot({.type = Type::number});
    builder.store(result, shop.operators.literal(0));
    for (double index = 0; const Term& option : choice->options) {
      builder.if_(builder.apply(Op::eq, {choice->selector, shop.operators.literal(index++)}),
                  [&] { builder.store(result, apply(shop, name, option, numbers)); });
    }
    return builder.load(result);
  }
  const auto* tensor = array.as<TensorView>();
  if (tensor == nullptr || shop.arrays.source_of(*tensor).image) {
    const std::string given = tensor != nullptr ? "an image" : "a local array";
    throw Problem(builder.position(),
                  fmt::format("{} takes a writable argument, and is given {}", backquoted(name),
                              array.is_array() ? given : kind_of(array)),
                  "give it the array, the index and the value apart; anything else takes a plain assignment");
  }
  const Atomic what = atomic_functions().at(name);
  const Element element = builder.outline().inputs[tensor->input].element;
  if (!applies_to(what, element)) {
    throw Problem(builder.position(),
                  fmt::format("{} works on integers, and {} holds {}", backquoted(name),
                              shop.arrays.source_of(*tensor).description, name_of(element)),
                  "pass a tensor of integers");
  }
  const Value old = shop.arrays.change(what, *tensor, numbers[0], numbers.subspan(1));
  if (old) return shop.operators.of(old).value;
  if (is_float(value_type(element))) return numbers[1];
  const Value is_number = builder.apply(Op::eq, {numbers[1], numbers[1]});
  return builder.select(is_number, builder.apply(Op::trunc, {numbers[1]}), shop.operators.literal(0));
}

}  // namespace

std::vector<std::string_view> atomics_names() {
  std::vector<std::string_view> names;
  for (const auto& [name, what] : atomic_functions()) names.push_back(name);
  return names;
}

Term call_atomics(Workshop& shop, const std::string& name, std::span<const Term> arguments) {
  const std::size_t values = argument_count(atomic_functions().at(name));
  const auto is_number = [](const Term& term) { return term.as<Primitive>() != nullptr; };
  if (arguments.size() != 2 + values || !std::ranges::all_of(arguments.subspan(1), is_number)) {
    constexpr std::array kTakes{" and an index", ", an index and a value",
                                ", an index, an expected value and a new one"};
    throw Problem(shop.builder.position(), fmt::format("{} takes an array{}", backquoted(name), kTakes.at(values)),
                  "for several axes, give it a row: `a[y]`, and then `x`");
  }
  std::vector<Value> numbers;
  for (const Term& argument : arguments.subspan(1)) numbers.push_back(shop.operators.number(*argument.as<Primitive>()));
  if (name == "Atomics.sub") numbers[1] = shop.builder.apply(Op::neg, {numbers[1]});
  return {shop.operators.of(apply(shop, name, arguments[0], numbers))};
}

}  // namespace polykern::ir::js
