#include "ir/js/lower/arrays.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "ir/frontend/pixels.hpp"
#include "ir/js/syntax/problem.hpp"

namespace polykern::ir::js {
namespace {

/// An image's rows come before its columns and its channels.
constexpr std::size_t kImageRowAxisFromEnd = 3;

/// What an image stores for a component of 1.
int full_level(Element element) { return element == Element::u16 ? UINT16_MAX : UINT8_MAX; }

bool interpolates(const TensorView& view) { return std::ranges::any_of(view.sampling, &Sampling::linear); }

}  // namespace

JsValue Arrays::add_tensor(const Input& input, TensorSource source) {
  builder_.outline().inputs.push_back(input);
  TensorView whole{.input = static_cast<std::uint32_t>(sources_.size())};
  if (source.image) whole.sampling.at(input.shape.size() - kImageRowAxisFromEnd).from_end = true;
  sources_.push_back(std::move(source));
  return tensor_value(std::move(whole));
}

Value Arrays::is_option(Value selector, std::size_t option) {
  return builder_.apply(Op::eq, {selector, operators_.literal(static_cast<double>(option))});
}

Value Arrays::is_in_range(const TensorView& view) {
  Value inside = builder_.boolean(true);
  for (std::size_t axis = 0; axis < view.indices.size(); ++axis) {
    if (view.sampling.at(axis).linear) continue;
    const Value size = builder_.convert(Type::number, builder_.length(view.input, axis));
    inside = builder_.apply(Op::bit_and, {inside, operators_.is_index(view.indices[axis], size)});
  }
  return inside;
}

Value Arrays::exists(const JsValue& array) {
  const Value defined = array.defined ? array.defined : builder_.boolean(true);
  if (!facts_.tracks_absence()) return defined;
  Value found = builder_.boolean(!array.is<ArrayChoice>());
  if (const auto* tensor = array.as<TensorView>()) found = is_in_range(*tensor);
  if (const auto* local = array.as<LocalView>()) found = locals_.exists(*local);
  if (const auto* choice = array.as<ArrayChoice>()) {
    for (std::size_t option = 0; option < choice->options.size(); ++option)
      found = builder_.select(is_option(choice->selector, option), exists(choice->options[option]), found);
  }
  return builder_.apply(Op::bit_and, {defined, found});
}

Value Arrays::length(const JsValue& array) {
  if (const auto* tensor = array.as<TensorView>()) {
    return builder_.convert(Type::number, builder_.length(tensor->input, tensor->indices.size()));
  }
  if (const auto* local = array.as<LocalView>()) return operators_.literal(local->array->layout.sizes[local->depth]);
  if (const auto* tuple = array.as<Tuple>()) return operators_.literal(static_cast<double>(tuple->elements.size()));
  const ArrayChoice& choice = *array.as<ArrayChoice>();
  Value chosen = length(choice.options.front());
  for (std::size_t option = 1; option < choice.options.size(); ++option) {
    chosen = builder_.select(is_option(choice.selector, option), length(choice.options[option]), chosen);
  }
  return chosen;
}

std::uint32_t Arrays::fixed_length(const JsValue& array) {
  const auto known = operators_.known(length(array));
  if (!known) {
    throw Problem(builder_.position(), "the length of this array must be known at compile time, and here it varies",
                  "give each variable arrays of one length");
  }
  if (*known > kMaxComponents) {
    throw Problem(builder_.position(),
                  fmt::format("an array of more than {} elements cannot be taken whole", kMaxComponents),
                  "let each cell take one element");
  }
  return static_cast<std::uint32_t>(*known);
}

JsValue Arrays::element(const JsValue& array, Value index) {
  JsValue found = element_of(array, index);
  if (!array.defined || !facts_.tracks_absence()) return found;
  if (auto* primitive = std::get_if<Primitive>(&found.form)) {
    primitive->absent = builder_.select(array.defined, operators_.is_absent(*primitive), builder_.boolean(true));
  } else {
    found.defined = builder_.apply(Op::bit_and, {array.defined, exists(found)});
  }
  return found;
}

Value Arrays::has_element(const JsValue& array, Value index) {
  if (const auto* tensor = array.as<TensorView>()) {
    if (tensor->sampling.at(tensor->indices.size()).linear) return builder_.boolean(true);
    return operators_.is_index(indexed(*tensor, index).indices.back(), length(array));
  }
  const auto* choice = array.as<ArrayChoice>();
  if (choice == nullptr) return operators_.is_index(builder_.apply(Op::trunc, {index}), length(array));
  Value found = has_element(choice->options.front(), index);
  for (std::size_t option = 1; option < choice->options.size(); ++option)
    found = builder_.select(is_option(choice->selector, option), has_element(choice->options[option], index), found);
  return found;
}

JsValue Arrays::resampled(JsValue array, const std::function<void(Sampling&)>& change) {
  if (auto* tensor = std::get_if<TensorView>(&array.form)) {
    std::ranges::for_each(std::span(tensor->sampling).subspan(tensor->indices.size()), change);
  } else if (auto* choice = std::get_if<ArrayChoice>(&array.form)) {
    for (JsValue& option : choice->options) option = resampled(std::move(option), change);
  } else {
    throw Problem(builder_.position(), "only an argument or a constant can be read in this way, not a local array",
                  "pass the array as a constant");
  }
  return array;
}

JsValue Arrays::element_of(const JsValue& array, Value index) {
  if (const auto* tensor = array.as<TensorView>()) return tensor_value(indexed(*tensor, index));
  // This also marks a quotient as one that must be exact.
  const Value whole = builder_.apply(Op::trunc, {index});
  if (const auto* local = array.as<LocalView>()) return locals_.element(*local, whole);
  if (const auto* tuple = array.as<Tuple>()) return choose(whole, tuple->elements);
  const ArrayChoice& choice = *array.as<ArrayChoice>();
  std::vector<JsValue> candidates;
  for (const JsValue& option : choice.options) {
    // Under `debug`, an option that was not picked must not be seen to read out of range.
    const Value own_index =
        builder_.outline().report_out_of_range
            ? builder_.select(is_option(choice.selector, candidates.size()), index, operators_.literal(0))
            : index;
    candidates.push_back(element(option, own_index));
  }
  return choose(choice.selector, std::move(candidates));
}

JsValue Arrays::choose(Value selector, std::vector<JsValue> options) {
  Primitive chosen = operators_.absent();
  if (const auto known = operators_.known(selector)) {
    if (*known >= 0 && *known < static_cast<double>(options.size())) return options[static_cast<std::size_t>(*known)];
    if (!std::ranges::all_of(options, &JsValue::is_array)) return {chosen};
  }
  if (std::ranges::all_of(options, &JsValue::is_array)) return {ArrayChoice{selector, std::move(options)}};
  for (std::size_t option = 0; option < options.size(); ++option) {
    const auto* primitive = options[option].as<Primitive>();
    if (primitive == nullptr) {
      throw Problem(builder_.position(),
                    "this may be a number or " + kind_of(options[option]) + ", depending on the data",
                    "keep values of different kinds in separate variables");
    }
    chosen = operators_.select(is_option(selector, option), *primitive, chosen);
  }
  return {chosen};
}

TensorView Arrays::indexed(TensorView view, Value index) {
  const std::size_t axis = view.indices.size();
  if (const Sampling sampling = view.sampling.at(axis); !sampling.linear) {
    const Term whole = term(builder_, index).apply(Op::trunc);
    index = sampled_index(sampling, whole, whole.with(builder_.length(view.input, axis))).value;
  }
  view.indices.push_back(index);
  return view;
}

Value Arrays::stored_element(std::uint32_t input, const std::vector<Value>& indices) {
  return sources_[input].writable ? builder_.atomic(Atomic::load, input, indices) : builder_.read(input, indices);
}

Value Arrays::interpolated(const TensorView& view) {
  std::vector<SamplePoint> point;
  point.reserve(view.indices.size());
  for (std::size_t axis = 0; axis < view.indices.size(); ++axis) {
    point.push_back({view.sampling.at(axis), term(builder_, view.indices[axis]),
                     term(builder_, builder_.length(view.input, axis))});
  }
  const auto read = [&](const std::vector<Value>& indices) {
    return term(builder_, stored_element(view.input, indices)).to(fraction_type());
  };
  return interpolate(point, read).value;
}

JsValue Arrays::tensor_value(TensorView view) {
  if (view.indices.size() < builder_.outline().inputs[view.input].shape.size()) return {std::move(view)};
  Value element = interpolates(view) ? interpolated(view) : stored_element(view.input, view.indices);
  if (sources_[view.input].image) {
    const Type fraction = fraction_type();
    const Value full = builder_.constant(fraction, full_level(builder_.outline().inputs[view.input].element));
    element = builder_.apply(Op::div, {builder_.convert(fraction, element), full});
  }
  Primitive value = operators_.of(element);
  if (facts_.tracks_absence()) value.absent = builder_.apply(Op::bit_not, {is_in_range(view)});
  return {value};
}

std::vector<JsValue> Arrays::elements(const JsValue& array) {
  std::vector<JsValue> all(fixed_length(array));
  for (double index = 0; JsValue & entry : all) entry = pin(element(array, operators_.literal(index++)));
  return all;
}

void Arrays::assign(const JsValue& array, Value index, const JsValue& value) {
  if (const auto* local = array.as<LocalView>())
    return locals_.assign(*local, builder_.apply(Op::trunc, {index}), value);
  if (const auto* tensor = array.as<TensorView>()) {
    const auto* primitive = value.as<Primitive>();
    if (primitive == nullptr && source_of(*tensor).writable) {
      throw Problem(builder_.position(),
                    fmt::format("this puts {} into {}", kind_of(value), source_of(*tensor).description),
                    "assign its numbers one by one");
    }
    const Value number = primitive != nullptr ? operators_.number(*primitive) : Value{};
    change(Atomic::store, *tensor, index, {&number, 1});
    return;
  }
  const auto* choice = array.as<ArrayChoice>();
  if (choice == nullptr) {
    throw Problem(builder_.position(), "an array whose elements differ in kind or length cannot be written to",
                  "keep them in separate variables");
  }
  branch_on(*choice, [&](const JsValue& option) { assign(option, index, value); });
}

void Arrays::branch_on(const ArrayChoice& choice, const std::function<void(const JsValue&)>& body) {
  for (std::size_t option = 0; option < choice.options.size(); ++option)
    builder_.if_(is_option(choice.selector, option), [&] { body(choice.options[option]); });
}

Value Arrays::change(Atomic what, const TensorView& row, Value index, std::span<const Value> numbers) {
  const TensorSource& source = source_of(row);
  if (!source.writable) {
    throw Problem(builder_.position(),
                  what == Atomic::load ? source.description + " is read-only, and needs no `Atomics`"
                                       : "this writes to " + source.description + ", which is read-only",
                  "name an argument in the `writable` setting to change it, or give the result with `return`");
  }
  const Input input = builder_.outline().inputs[row.input];
  if (row.indices.size() + 1 != input.shape.size()) {
    throw Problem(builder_.position(),
                  fmt::format("{} has {} axes, and only its numbers can be changed, not its rows", source.description,
                              input.shape.size()),
                  "give an index for each axis");
  }
  if (interpolates(row)) {
    throw Problem(builder_.position(), "this changes " + source.description + " through `linear`, which only reads",
                  "change each of the neighbouring elements");
  }
  std::vector<Value> values;
  for (const Value number : numbers) {
    values.push_back(source.image
                         ? channel_byte(builder_, builder_.convert(Type::f32, number), full_level(input.element))
                         : operators_.stored(number, input.element));
  }
  return builder_.atomic(what, row.input, indexed(row, index).indices, values);
}

JsValue Arrays::pin(JsValue value) {
  if (const auto* local = value.as<LocalView>()) {
    value.form = locals_.pin(*local);
  } else if (auto* choice = std::get_if<ArrayChoice>(&value.form)) {
    for (JsValue& option : choice->options) option = pin(std::move(option));
  } else if (auto* tuple = std::get_if<Tuple>(&value.form)) {
    for (JsValue& entry : tuple->elements) entry = pin(std::move(entry));
  }
  return value;
}

std::vector<std::uint32_t> Arrays::flatten(const JsValue& value, std::vector<Primitive>& numbers) {
  if (const auto* primitive = value.as<Primitive>()) {
    if (numbers.size() == kMaxComponents) {
      throw Problem(builder_.position(), fmt::format("a cell may return {} numbers at most", kMaxComponents),
                    "add an axis to the output");
    }
    numbers.push_back(*primitive);
    return {};
  }
  const std::uint32_t count = value.is_array() ? fixed_length(value) : 0;
  if (count == 0) {
    throw Problem(builder_.position(), "cannot return " + (value.is_array() ? "an empty array" : kind_of(value)),
                  "return a number, or an array of numbers");
  }
  std::vector<std::uint32_t> shape = flatten(element(value, operators_.literal(0)), numbers);
  for (std::uint32_t index = 1; index < count; ++index) {
    if (flatten(element(value, operators_.literal(index)), numbers) != shape) {
      throw Problem(builder_.position(), "cannot return an array whose elements differ in shape",
                    "give every row one length");
    }
  }
  shape.insert(shape.begin(), count);
  return shape;
}

}  // namespace polykern::ir::js
