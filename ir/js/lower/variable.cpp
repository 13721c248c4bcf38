#include "ir/js/lower/variable.hpp"

#include <algorithm>
#include <utility>

namespace polykern::ir::js {
namespace {

using OptionKind = PointsToSet::Option::Kind;

PointsToSet::Option description_of(const JsValue& array) {
  if (const auto* tensor = array.as<TensorView>())
    return {.kind = OptionKind::tensor,
            .input = tensor->input,
            .count = tensor->indices.size(),
            .sampling = tensor->sampling};
  if (const auto* local = array.as<LocalView>())
    return {.kind = OptionKind::local, .layout = LocalArrays::layout_of(*local)};
  const std::size_t count = array.as<Tuple>()->elements.size();
  return {.kind = OptionKind::tuple, .count = count, .elements = std::vector<PointsToSet>(count)};
}

}  // namespace

Variable::Variable(LoweringContext& context, PointsToSet& points_to, std::string description)
    : context_(&context),
      points_to_(&points_to),
      description_(std::move(description)),
      value_(context.builder.add_slot({.type = Type::number})),
      tag_(context.builder.add_slot({.type = Type::i32})) {
  if (context.facts.tracks_absence()) absent_ = context.builder.add_slot({.type = Type::boolean});
  held_number_ = points_to.holds_numbers;
  if (!held_number_) {
    for (PointsToSet::Option& known : points_to.options) add_option(known);
  }
  assign({context.operators.undefined()});
}

void Variable::add_option(PointsToSet::Option& known) {
  Option option{.known = &known};
  if (known.kind == OptionKind::local) option.local = context_->arrays.locals().reserve(known.layout, known.aliases);
  for (std::size_t index = 0; known.kind == OptionKind::tensor && index < known.count; ++index) {
    option.indices.push_back(context_->builder.add_slot({.type = Type::number}));
  }
  for (PointsToSet& element : known.elements)
    option.elements.emplace_back(*context_, element, "an element of " + description_);
  options_.push_back(std::move(option));
}

std::size_t Variable::option_for(const JsValue& array) {
  PointsToSet::Option wanted = description_of(array);
  const auto found = std::ranges::find_if(options_, [&](const Option& option) {
    const PointsToSet::Option& known = *option.known;
    return known.kind == wanted.kind && known.input == wanted.input && known.count == wanted.count &&
           known.sampling == wanted.sampling && known.layout == wanted.layout;
  });
  const auto index = static_cast<std::size_t>(found - options_.begin());
  if (found == options_.end()) {
    context_->facts.note_change();
    add_option(points_to_->options.emplace_back(std::move(wanted)));
  }
  return index;
}

void Variable::refuse_mixture() const {
  throw context_->problem(description_ + " is a number in one place and an array in another",
                          "keep to one shape, or use a second variable");
}

void Variable::keep_to_numbers() {
  for (const Option& option : options_) {
    if (option.known->kind != OptionKind::tensor || !context_->flat.is_short(read_option(option, false)))
      refuse_mixture();
  }
  options_.clear();
  points_to_->holds_numbers = true;
  context_->facts.note_change();
}

JsValue Variable::converted(JsValue value) const {
  return held_number_ ? context_->flat.completed(std::move(value)) : value;
}

void Variable::assign(const JsValue& value) {
  if (held_number_ && context_->flat.is_short(value)) return assign(converted(value));
  Builder& builder = context_->builder;
  Operators& operators = context_->operators;
  if (value.is_array()) {
    if (held_number_) refuse_mixture();
    assign_array(value);
    // The index of a short read may well be beyond the rows.
    Value exists = value.defined ? value.defined : builder.boolean(true);
    if (!context_->flat.is_short(value)) exists = context_->arrays.exists(value);
    builder.store(tag_, builder.select(exists, operators.tag(TypeTag::number), operators.tag(TypeTag::undefined)));
    if (absent_) builder.store(*absent_, builder.boolean(false));
    return;
  }
  const auto* primitive = value.as<Primitive>();
  if (primitive == nullptr) {
    throw context_->problem(description_ + " cannot be " + kind_of(value) + " that is picked while the kernel runs",
                            "call it in each branch, or hold it in a `const`");
  }
  const Value absent = operators.is_absent(*primitive);
  held_number_ = held_number_ || (!operators.is_undefined(*primitive) && absent != builder.boolean(true));
  if (held_number_ && !options_.empty()) keep_to_numbers();
  builder.store(value_, options_.empty() ? operators.number(*primitive) : operators.literal(0));
  builder.store(tag_, primitive->tag);
  if (absent_) builder.store(*absent_, absent);
}

void Variable::assign_array(const JsValue& array) {
  Builder& builder = context_->builder;
  if (const auto* choice = array.as<ArrayChoice>())
    return context_->arrays.branch_on(*choice, [&](const JsValue& option) { assign_array(option); });
  const std::size_t chosen = option_for(array);
  Option& option = options_[chosen];
  builder.store(value_, context_->operators.literal(static_cast<double>(chosen)));
  if (const auto* local = array.as<LocalView>()) context_->arrays.locals().copy(option.local, *local);
  for (std::size_t index = 0; index < option.indices.size(); ++index)
    builder.store(option.indices[index], array.as<TensorView>()->indices[index]);
  for (std::size_t index = 0; index < option.elements.size(); ++index)
    option.elements[index].assign(array.as<Tuple>()->elements[index]);
}

JsValue Variable::take() && {
  JsValue value = read(false);
  options_.clear();
  return value;
}

JsValue Variable::read(bool unpinned) const {
  Builder& builder = context_->builder;
  const Primitive primitive{
      .value = builder.load(value_), .tag = builder.load(tag_), .absent = absent_ ? builder.load(*absent_) : Value{}};
  if (options_.empty()) return {primitive};
  std::vector<JsValue> options;
  options.reserve(options_.size());
  for (const Option& option : options_) options.push_back(read_option(option, unpinned));
  JsValue value =
      options.size() == 1 ? std::move(options.front()) : JsValue{ArrayChoice{primitive.value, std::move(options)}};
  value.defined = builder.select(context_->operators.is_absent(primitive), builder.boolean(false),
                                 context_->operators.has_tag(primitive, TypeTag::number));
  return value;
}

JsValue Variable::read_option(const Option& option, bool unpinned) const {
  if (option.known->kind == OptionKind::local) {
    LocalView view = option.local;
    view.unpinned = unpinned;
    return {view};
  }
  if (option.known->kind == OptionKind::tensor) {
    TensorView view{.input = option.known->input, .sampling = option.known->sampling};
    for (const std::uint32_t slot : option.indices) view.indices.push_back(context_->builder.load(slot));
    return {view};
  }
  Tuple tuple;
  for (const Variable& element : option.elements) tuple.elements.push_back(element.read(unpinned));
  return {tuple};
}

}  // namespace polykern::ir::js
