#include <fmt/core.h>

#include <array>
#include <cmath>
#include <limits>

#include "ir/js/lower/builtins.hpp"
#include "ir/js/lower/lowering.hpp"
#include "ir/js/problem.hpp"

namespace polykern::ir::js {
namespace {

/// All rounds together may take as many steps as this many kernels of the largest size.
constexpr std::size_t kFullRounds = 4;

constexpr std::string_view kChannelNames = "rgba";

/// The index that `.r`, `.g`, `.b` or `.a` stands for.
std::optional<double> channel_named(std::string_view name) {
  const std::size_t channel = name.size() == 1 ? kChannelNames.find(name) : std::string_view::npos;
  return channel == std::string_view::npos ? std::nullopt : std::optional(static_cast<double>(channel));
}

bool is_logical(std::string_view symbol) { return symbol == "&&" || symbol == "||" || symbol == "??"; }

/// What it takes to copy a term, beyond a number's.
std::size_t weight_of(const Term& term) {
  if (const auto* local = term.as<LocalView>()) return local->array->layout.sizes.size();
  const auto* tuple = term.as<Tuple>();
  const auto* choice = term.as<Choice>();
  if (tuple == nullptr && choice == nullptr) return 0;
  std::size_t weight = 0;
  for (const Term& part : tuple != nullptr ? tuple->elements : choice->options) weight += 1 + weight_of(part);
  return weight;
}

}  // namespace

void Lowering::spend(std::size_t steps, const Node& node) {
  steps_ += steps;
  shop_.knowledge.steps += steps;
  if (steps_ + builder_.outline().value_count > kMaxSize || shop_.knowledge.steps > kFullRounds * kMaxSize) {
    throw Problem(
        node.position,
        fmt::format("the kernel is too large: with its helpers inlined, it passes {} expressions and values", kMaxSize),
        "repeat code with a loop, and pass tables as constants");
  }
}

Term Lowering::expression(const Node& node, Use use) {
  const Level level(depth_, node.position);
  at(node);
  Term term = dispatch(node, use);
  spend(1 + weight_of(term), node);
  return term;
}

Term Lowering::dispatch(const Node& node, Use use) {
  switch (node.syntax) {
    case Syntax::number: return held({operators_.of(operators_.literal(node.number))}, node);
    case Syntax::boolean: return {operators_.of(builder_.boolean(node.number != 0))};
    case Syntax::name: return read(node);
    case Syntax::this_: return {Builtin{"this"}};
    case Syntax::function: return {Function{&node}};
    case Syntax::array: {
      std::vector<Term> elements = list(node.children, false);
      at(node);
      return arrays_.locals().gather(std::move(elements));
    }
    case Syntax::member: return member(expression(node[0]), node, node[0]);
    case Syntax::index: return read(place_of(node, false));
    case Syntax::call: return call(node, use);
    case Syntax::chain: return optional_chain(node, use);
    case Syntax::optional: return optional_link(node);
    case Syntax::unary: return unary(node);
    case Syntax::prefix:
    case Syntax::postfix: return update(node);
    case Syntax::binary: {
      const auto side = [&](std::size_t which) {
        const Node& other = node[1 - which];
        const bool against_undefined = other.syntax == Syntax::unary ? other.text == "void" : other.text == "undefined";
        return against_undefined ? tested(node[which]) : expression(node[which]);
      };
      const Term left = side(0);
      return binary(node.text, left, side(1), node);
    }
    case Syntax::logical:
      return logical(
          node.text, node.text == "??" ? tested(node[0]) : expression(node[0]),
          [&] { return expression(node[1], use); }, use);
    case Syntax::assignment: return assignment(node, use);
    case Syntax::conditional:
      return choose(
          truth(expression(node[0])), [&] { return expression(node[1], use); },
          [&] { return expression(node[2], use); }, use);
    default:
      for (const Node* child : std::span(node.children).first(node.children.size() - 1))
        expression(*child, Use::effects);
      return expression(*node.children.back(), use);
  }
}

Term Lowering::held(Term term, const Node& node) const {
  const auto* found = term.as<Primitive>();
  const double constant = found != nullptr ? operators_.known(found->value).value_or(0) : 0;
  const float size = std::abs(static_cast<float>(constant));
  if (signature_.doubles || constant == 0 || !std::isfinite(constant) || std::isnormal(size)) return term;
  using Limits = std::numeric_limits<float>;
  throw Problem(node.position, fmt::format("this is {}, which float32 cannot hold", constant),
                fmt::format("write {}, or set `precision` to double",
                            size > 1 ? fmt::format("Infinity or a size up to {:.2g}", Limits::max())
                                     : fmt::format("0 or a size of {:.2g} or more", Limits::min())));
}

Primitive Lowering::primitive(const Term& term, const Node& node) {
  if (const auto* found = term.as<Primitive>()) return *found;
  throw Problem(node.position, fmt::format("{} is {}, where a number is needed", name_for(node), kind_of(term)),
                term.is_array() ? "index it down to one element: operators do not work on whole arrays"
                                : "call it, or name one of its members");
}

Value Lowering::truth(const Term& term) {
  if (const auto* found = term.as<Primitive>()) return operators_.truth(*found);
  if (!term.is_array()) return builder_.boolean(true);
  shop_.knowledge.note_test_for_undefined();
  return arrays_.exists(term);
}

Value Lowering::is_undefined(const Term& term) {
  const auto* found = term.as<Primitive>();
  if (found == nullptr) return builder_.apply(Op::bit_not, {truth(term)});
  if (!builder_.constant_of(found->value)) shop_.knowledge.note_test_for_undefined();
  return builder_.apply(Op::bit_or, {operators_.has_tag(*found, Tag::undefined), operators_.is_absent(*found)});
}

Term Lowering::unary(const Node& node) {
  const Term operand = expression(node[0], node.text == "void" ? Use::effects : Use::value);
  at(node);
  if (node.text == "void") return {operators_.undefined()};
  if (node.text == "!") return {operators_.of(builder_.apply(Op::bit_not, {truth(operand)}))};
  return {operators_.unary(node.text, primitive(operand, node[0]))};
}

Term Lowering::binary(std::string_view symbol, const Term& left, const Term& right, const Node& node) {
  at(node);
  if (symbol.starts_with("==") || symbol.starts_with("!=")) {
    for (const auto& [tested, other] :
         {std::pair(&left, right.as<Primitive>()), std::pair(&right, left.as<Primitive>())}) {
      if (other == nullptr || !operators_.is_undefined(*other)) continue;
      const Value missing = is_undefined(*tested);
      return {operators_.of(symbol[0] == '!' ? builder_.apply(Op::bit_not, {missing}) : missing)};
    }
  }
  const bool has_operands = node.syntax == Syntax::binary || node.syntax == Syntax::assignment;
  const Primitive first = primitive(left, has_operands ? node[0] : node);
  return {operators_.binary(symbol, first, primitive(right, has_operands ? node[1] : node))};
}

Term Lowering::choose(Value condition, const std::function<Term()>& if_true, const std::function<Term()>& if_false,
                      Use use) {
  // Holdings go by the order in which they are asked for, so every path asks.
  Holdings& holdings = shop_.knowledge.next_holdings();
  if (use == Use::effects) {
    builder_.if_(condition, if_true, if_false);
    return {operators_.undefined()};
  }
  if (const auto known = builder_.constant_of(condition)) {
    Term chosen;
    for (const bool arm : {true, false}) {
      const std::function<Term()>& value = arm ? if_true : if_false;
      if (arm == (known->bits != 0)) {
        chosen = value();
      } else {
        builder_.if_(builder_.boolean(false), value);
      }
    }
    return chosen;
  }

  const Position position = builder_.position();
  Variable chosen(shop_, holdings, "this value");
  const std::uint32_t truthy = builder_.add_slot({.type = Type::boolean});
  std::array<Value, 2> tags;
  const auto arm = [&](const std::function<Term()>& evaluate, Value& tag) {
    const Term value = evaluate();
    builder_.set_position(position);
    chosen.assign(value);
    if (const auto* found = value.as<Primitive>()) {
      builder_.store(truthy, truth(value));
      tag = found->tag;
    }
  };
  builder_.if_(condition, [&] { arm(if_true, tags[0]); }, [&] { arm(if_false, tags[1]); });
  Term term = std::move(chosen).take();
  if (auto* found = std::get_if<Primitive>(&term.form)) {
    found->truth = builder_.load(truthy);
    if (tags[0] && tags[0] == tags[1]) found->tag = tags[0];
    if (found->tag == operators_.tag(Tag::boolean)) found->value = found->truth;
  }
  return term;
}

Term Lowering::logical(std::string_view symbol, const Term& left, const std::function<Term()>& right, Use use) {
  const auto kept = [&] {
    Term value = left;
    auto* found = std::get_if<Primitive>(&value.form);
    if (found != nullptr && symbol != "??") found->truth = builder_.boolean(symbol == "||");
    return value;
  };
  if (symbol == "||") return choose(truth(left), kept, right, use);
  if (symbol == "??") return choose(is_undefined(left), right, kept, use);
  // An array is only ever falsy by being undefined.
  return choose(truth(left), right, [&] { return left.is_array() ? Term{operators_.undefined()} : kept(); }, use);
}

Term Lowering::tested(const Node& node) {
  const Node& read = node.syntax == Syntax::chain ? node[0] : node;
  if (signature_.report_out_of_range && read.syntax == Syntax::index) tested_reads_.insert(&read);
  return expression(node);
}

Term Lowering::optional_chain(const Node& node, Use use) {
  shop_.knowledge.note_test_for_undefined();
  Variable value = new_variable("this value");
  value.assign({operators_.absent()});
  builder_.block([&](Label end) {
    chain_ends_.push_back(end);
    const Term reached = expression(node[0], use);
    if (use == Use::value) value.assign(reached);
    chain_ends_.pop_back();
  });
  return std::move(value).take();
}

Term Lowering::optional_link(const Node& node) {
  Term owner = expression(node[0]);
  builder_.if_(is_undefined(owner), [&] { builder_.break_(chain_ends_.back()); });
  return owner;
}

Term Lowering::member(const Term& owner, const Node& node, const Node& source) {
  at(node);
  if (const auto* builtin = owner.as<Builtin>()) {
    if (builtin->name.starts_with("this")) return held(member_of_this(builtin->name, node.text), node);
    return held(builtin_value(shop_, fmt::format("{}.{}", builtin->name, node.text)), node);
  }
  if (!owner.is_array()) {
    throw Problem(node.position,
                  fmt::format("{} is {}, and has no {}", name_for(source), kind_of(owner), backquoted(node.text)),
                  "check the number of indices against the data");
  }
  if (node.text == "length") return {operators_.of(arrays_.length(owner))};
  if (const auto channel = channel_named(node.text)) return arrays_.element(owner, operators_.literal(*channel));
  throw Problem(node.position, "an array in a kernel has no " + backquoted(node.text),
                "it has `length` and `fill`; write a loop for anything else");
}

void Lowering::require_array(const Term& term, const Node& node) {
  if (term.is_array()) return;
  throw Problem(
      node.position, fmt::format("{} is {}, not an array, and cannot be indexed", name_for(node), kind_of(term)),
      "check the number of indices against the data, and that a variable is given its array before it is read");
}

Lowering::Place Lowering::place_of(const Node& target, bool pins) {
  if (target.syntax == Syntax::name) return {.node = &target};
  const bool indexed = target.syntax == Syntax::index;
  Place place{.node = &target, .array = expression(target[0])};
  if (pins || (indexed && may_move_arrays(target[1], target[0]))) place.array = arrays_.pin(std::move(place.array));
  const auto channel = indexed ? std::nullopt : channel_named(target.text);
  if (!indexed && (!channel || !place.array.is_array())) {
    throw Problem(target.position, backquoted(target.text) + " is read-only",
                  "copy it into a variable, and change that");
  }
  require_array(place.array, target[0]);
  place.index = channel ? operators_.literal(*channel) : operators_.number(primitive(expression(target[1]), target[1]));
  return place;
}

Term Lowering::read(const Place& place) {
  at(*place.node);
  if (place.node->syntax == Syntax::name) return read(*place.node);
  const auto element = [&] { return arrays_.element(place.array, place.index); };
  if (!tested_reads_.contains(place.node)) return element();
  shop_.knowledge.note_test_for_undefined();
  const Value inside = operators_.is_between(builder_.apply(Op::trunc, {place.index}), 0, arrays_.length(place.array));
  return choose(inside, element, [&] { return Term{operators_.absent()}; }, Use::value);
}

void Lowering::write(const Place& place, const Term& value) {
  at(*place.node);
  if (place.node->syntax != Syntax::name) return arrays_.assign(place.array, place.index, value);
  read(*place.node);  // It must be declared by now.
  names_.at(place.node->binding).variable->assign(value);
}

Term Lowering::assignment(const Node& node, Use use) {
  const Node& target = node[0];
  if (target.syntax == Syntax::array || target.syntax == Syntax::object) {
    // A swap needs no array in between.
    Term value = node[1].syntax == Syntax::array && use == Use::effects ? Term{Tuple{list(node[1].children, false)}}
                                                                        : pinned(node[1]);
    bind(target, value, false);
    return value;
  }
  const Place place = place_of(target, target.syntax != Syntax::name && may_move_arrays(node[1], target[0]));
  const auto store = [&](Term value) {
    if (use == Use::value) value = arrays_.pin(std::move(value));
    const Term still_held = use == Use::value ? value : Term{};  // So that the array is shared, not moved.
    write(place, value);
    return value;
  };
  if (node.text.empty()) return store(expression(node[1]));
  const Term before = read(place);
  if (is_logical(node.text)) return logical(node.text, before, [&] { return store(expression(node[1])); }, use);
  return store(binary(node.text, before, expression(node[1]), node));
}

Term Lowering::update(const Node& node) {
  const Place place = place_of(node[0], false);
  const Primitive before = operators_.unary("+", primitive(read(place), node[0]));
  const Primitive after = operators_.binary(node.text.substr(1), before, operators_.of(operators_.literal(1)));
  write(place, {after});
  return {node.syntax == Syntax::prefix ? after : before};
}

}  // namespace polykern::ir::js
