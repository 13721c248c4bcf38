#include "ir/js/lower/results.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ir/frontend/pixels.hpp"
#include "ir/js/syntax/problem.hpp"

namespace polykern::ir::js {

void CellResult::give(const JsValue& value, bool as_truth) {
  Builder& builder = context_->builder;
  Operators& operators = context_->operators;
  if (const auto* primitive = value.as<Primitive>(); primitive != nullptr && operators.is_undefined(*primitive)) return;
  std::vector<Primitive> components;
  const Shape shape = context_->arrays.flatten(value, components);
  std::vector<Value> numbers;
  for (const Primitive& component : components) {
    const Value number =
        builder.select(operators.has_tag(component, TypeTag::undefined), operators.literal(0),
                       operators.number(as_truth ? operators.of(operators.truth(component)) : component));
    numbers.push_back(value.defined ? builder.select(value.defined, number, operators.literal(0)) : number);
  }
  store(shape, numbers);
}

void CellResult::give_color(std::span<const JsValue> arguments) {
  const bool pixel = arguments.size() == 1 && arguments[0].is_array();
  const std::vector<JsValue> channels =
      pixel ? context_->arrays.elements(arguments[0]) : std::vector(arguments.begin(), arguments.end());
  if (channels.size() < kChannels - 1 || channels.size() > kChannels ||
      !std::ranges::all_of(channels, &JsValue::is<Primitive>)) {
    throw context_->problem("`this.color` takes three or four numbers, or one pixel",
                            "write `this.color(red, green, blue, alpha)`");
  }
  Operators& operators = context_->operators;
  std::vector<Value> numbers(kChannels, operators.literal(1));
  std::ranges::transform(channels, numbers.begin(),
                         [&](const JsValue& channel) { return operators.number(*channel.as<Primitive>()); });
  if (channels.size() == kChannels) {
    numbers.back() = context_->builder.select(operators.has_tag(*channels.back().as<Primitive>(), TypeTag::undefined),
                                              operators.literal(1), numbers.back());
  }
  store({kChannels}, numbers);
}

void CellResult::store(const Shape& shape, std::span<const Value> numbers) {
  Builder& builder = context_->builder;
  auto found = std::ranges::find(given_, shape, &std::pair<Shape, Given>::first);
  if (found == given_.end()) {
    const Slot slot{.type = Type::number, .length = static_cast<std::uint32_t>(numbers.size())};
    found = given_.insert(found, {shape, {.slot = builder.add_slot(slot)}});
  }
  found->second.positions.push_back(builder.position());
  for (std::int32_t index = 0; const Value number : numbers)
    builder.store(found->second.slot, builder.i32(index++), number);
}

CellResult::Shape CellResult::agreed_shape(const std::optional<Shape>& declared) const {
  if (given_.empty()) return declared.value_or(Shape{});
  const auto commonest =
      std::ranges::max_element(given_, {}, [](const auto& entry) { return entry.second.positions.size(); });
  const Shape& wanted = declared ? *declared : commonest->first;
  for (const auto& [shape, given] : given_) {
    if (shape == wanted) continue;
    throw Problem(given.positions.front(),
                  fmt::format("{} returns {} here, but {} {}", giver_, describe_shape(shape),
                              declared ? "its return type is" : "elsewhere it returns", describe_shape(wanted)),
                  "every cell has one shape: give each `return` the same");
  }
  return wanted;
}

void CellResult::emit(Output output, const std::function<Value(Value)>& convert) {
  Builder& builder = context_->builder;
  const auto index = static_cast<std::uint32_t>(builder.outline().outputs.size());
  for (std::uint32_t component = 0; component < output.components(); ++component) {
    const Value number = given_.empty()
                             ? context_->operators.literal(0)
                             : builder.load(given_.front().second.slot, builder.constant(Type::i32, component));
    builder.emit(index, component, convert(number));
  }
  builder.outline().outputs.push_back(std::move(output));
}

void CellResult::finish(std::optional<Element> element, const std::optional<Shape>& declared) {
  emit({element.value_or(Element::f32), agreed_shape(declared)},
       [&](Value number) { return element ? context_->operators.stored(number, *element) : number; });
}

void CellResult::finish_color(std::uint32_t steps) {
  Builder& builder = context_->builder;
  emit({Element::u8, {kChannels}}, [&](Value number) {
    const Term level = term(builder, number).to(Type::f32);
    return channel_byte(builder, (steps > 0 ? (level * steps).apply(Op::floor) / steps : level).value);
  });
}

}  // namespace polykern::ir::js
