#include "ir/js/lower/variable.hpp"

#include <algorithm>
#include <utility>

#include "ir/js/problem.hpp"

namespace polykern::ir::js {
namespace {

using OptionKind = Holdings::Option::Kind;

Holdings::Option description_of(const Term& array) {
  if (const auto* tensor = array.as<TensorView>())
    return {.kind = OptionKind::tensor, .input = tensor->input, .count = tensor->indices.size()};
  if (const auto* local = array.as<LocalView>())
    return {.kind = OptionKind::local, .layout = LocalArrays::layout_of(*local)};
  const std::size_t count = array.as<Tuple>()->elements.size();
  return {.kind = OptionKind::tuple, .count = count, .elements = std::vector<Holdings>(count)};
}

}  // namespace

Variable::Variable(Workshop& shop, Holdings& holdings, std::string description)
    : shop_(&shop),
      holdings_(&holdings),
      description_(std::move(description)),
      value_(shop.builder.add_slot({.type = Type::number})),
      tag_(shop.builder.add_slot({.type = Type::i32})) {
  if (shop.knowledge.tracks_absence()) absent_ = shop.builder.add_slot({.type = Type::boolean});
  for (Holdings::Option& known : holdings.options) add_option(known);
  assign({shop.operators.undefined()});
}

void Variable::add_option(Holdings::Option& known) {
  Option option{.known = &known};
  if (known.kind == OptionKind::local) option.local = shop_->arrays.locals().reserve(known.layout, known.family);
  for (std::size_t index = 0; known.kind == OptionKind::tensor && index < known.count; ++index) {
    option.indices.push_back(shop_->builder.add_slot({.type = Type::number}));
  }
  for (Holdings& element : known.elements)
    option.elements.emplace_back(*shop_, element, "an element of " + description_);
  options_.push_back(std::move(option));
}

std::size_t Variable::option_for(const Term& array) {
  Holdings::Option wanted = description_of(array);
  const auto found = std::ranges::find_if(options_, [&](const Option& option) {
    const Holdings::Option& known = *option.known;
    return known.kind == wanted.kind && known.input == wanted.input && known.count == wanted.count &&
           known.layout == wanted.layout;
  });
  const auto index = static_cast<std::size_t>(found - options_.begin());
  if (found == options_.end()) {
    shop_->knowledge.note_news();
    add_option(holdings_->options.emplace_back(std::move(wanted)));
  }
  return index;
}

void Variable::refuse_mixture() const {
  throw Problem(shop_->builder.position(), description_ + " is a number in one place and an array in another",
                "keep to one shape, or use a second variable");
}

void Variable::assign(const Term& value) {
  Builder& builder = shop_->builder;
  Operators& operators = shop_->operators;
  if (value.is_array()) {
    if (held_number_) refuse_mixture();
    assign_array(value);
    const Value exists = shop_->arrays.exists(value);
    builder.store(tag_, builder.select(exists, operators.tag(Tag::number), operators.tag(Tag::undefined)));
    if (absent_) builder.store(*absent_, builder.boolean(false));
    return;
  }
  const auto* primitive = value.as<Primitive>();
  if (primitive == nullptr) {
    throw Problem(builder.position(),
                  description_ + " cannot be " + kind_of(value) + " that is picked while the kernel runs",
                  "call it in each branch, or hold it in a `const`");
  }
  const Value absent = operators.is_absent(*primitive);
  held_number_ = held_number_ || (!operators.is_undefined(*primitive) && absent != builder.boolean(true));
  if (held_number_ && !options_.empty()) refuse_mixture();
  builder.store(value_, options_.empty() ? operators.number(*primitive) : operators.literal(0));
  builder.store(tag_, primitive->tag);
  if (absent_) builder.store(*absent_, absent);
}

void Variable::assign_array(const Term& array) {
  Builder& builder = shop_->builder;
  if (const auto* choice = array.as<Choice>()) {
    for (double index = 0; const Term& option : choice->options) {
      builder.if_(builder.apply(Op::eq, {choice->selector, shop_->operators.literal(index++)}),
                  [&] { assign_array(option); });
    }
    return;
  }
  const std::size_t chosen = option_for(array);
  Option& option = options_[chosen];
  builder.store(value_, shop_->operators.literal(static_cast<double>(chosen)));
  if (const auto* local = array.as<LocalView>()) shop_->arrays.locals().copy(option.local, *local);
  for (std::size_t index = 0; index < option.indices.size(); ++index)
    builder.store(option.indices[index], array.as<TensorView>()->indices[index]);
  for (std::size_t index = 0; index < option.elements.size(); ++index)
    option.elements[index].assign(array.as<Tuple>()->elements[index]);
}

Term Variable::read() const { return read(true); }

Term Variable::take() && {
  Term term = read(false);
  options_.clear();
  return term;
}

Term Variable::read(bool shifting) const {
  Builder& builder = shop_->builder;
  const Primitive primitive{
      .value = builder.load(value_), .tag = builder.load(tag_), .absent = absent_ ? builder.load(*absent_) : Value{}};
  if (options_.empty()) return {primitive};
  std::vector<Term> options;
  options.reserve(options_.size());
  for (const Option& option : options_) options.push_back(read_option(option, shifting));
  Term term = options.size() == 1 ? std::move(options.front()) : Term{Choice{primitive.value, std::move(options)}};
  term.defined = builder.select(shop_->operators.is_absent(primitive), builder.boolean(false),
                                shop_->operators.has_tag(primitive, Tag::number));
  return term;
}

Term Variable::read_option(const Option& option, bool shifting) const {
  if (option.known->kind == OptionKind::local) {
    LocalView view = option.local;
    view.shifting = shifting;
    return {view};
  }
  if (option.known->kind == OptionKind::tensor) {
    TensorView view{.input = option.known->input};
    for (const std::uint32_t slot : option.indices) view.indices.push_back(shop_->builder.load(slot));
    return {view};
  }
  Tuple tuple;
  for (const Variable& element : option.elements) tuple.elements.push_back(element.read(shifting));
  return {tuple};
}

}  // namespace polykern::ir::js
