#include <fmt/format.h>

#include <array>
#include <cmath>
#include <limits>

#include "ir/frontend/limits.hpp"
#include "ir/js/lower/builtins.hpp"
#include "ir/js/lower/lowering.hpp"
#include "ir/js/syntax/problem.hpp"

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

std::optional<Edge> edge_named(std::string_view name) {
  if (name == "clamped") return Edge::clamp;
  if (name == "mirrored") return Edge::mirror;
  if (name == "reflected") return Edge::reflect;
  return name == "wrapped" ? std::optional(Edge::wrap) : std::nullopt;
}

bool is_logical(std::string_view symbol) { return symbol == "&&" || symbol == "||" || symbol == "??"; }

/// What it takes to copy a value, beyond a number's.
std::size_t weight_of(const JsValue& value) {
  if (const auto* local = value.as<LocalView>()) return local->array->layout.sizes.size();
  const auto* tuple = value.as<Tuple>();
  const auto* choice = value.as<ArrayChoice>();
  if (tuple == nullptr && choice == nullptr) return 0;
  std::size_t weight = 0;
  for (const JsValue& part : tuple != nullptr ? tuple->elements : choice->options) weight += 1 + weight_of(part);
  return weight;
}

}  // namespace

void Lowering::count_steps(std::size_t steps, const Node& node) {
  steps_ += steps;
  context_.facts.steps += steps;
  if (steps_ + builder_.outline().value_count > kMaxSize || context_.facts.steps > kFullRounds * kMaxSize) {
    throw Problem(
        node.position,
        fmt::format("the kernel is too large: with its helpers inlined, it passes {} expressions and values", kMaxSize),
        "repeat code with a loop, and pass tables as constants");
  }
}

JsValue Lowering::expression(const Node& node, Use use) {
  const DepthGuard guard(depth_, node.position);
  at(node);
  JsValue value = dispatch(node, use);
  count_steps(1 + weight_of(value), node);
  return value;
}

JsValue Lowering::dispatch(const Node& node, Use use) {
  switch (node.syntax) {
    case Syntax::number: return representable({operators_.of(operators_.literal(node.number))}, node);
    case Syntax::boolean: return {operators_.of(builder_.boolean(node.number != 0))};
    case Syntax::string:
    case Syntax::template_:
      throw Problem(node.position, "a kernel cannot use a string here",
                    "give it to `console.log` alone, or joined with `+`");
    case Syntax::name: return read(node);
    case Syntax::this_: return {Builtin{"this"}};
    case Syntax::function: return {FunctionValue{&node}};
    case Syntax::array: {
      std::vector<JsValue> elements = list(node.children, false);
      at(node);
      for (JsValue& element : elements) element = flat_.completed(std::move(element));
      return arrays_.locals().gather(std::move(elements));
    }
    case Syntax::member: return member(expression(node[0]), node, node[0]);
    case Syntax::index: return read(reference_to(node, false));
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
      const JsValue left = side(0);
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

JsValue Lowering::representable(JsValue value, const Node& node) const {
  const auto* found = value.as<Primitive>();
  const double constant = found != nullptr ? operators_.known(found->value).value_or(0) : 0;
  const float size = std::abs(static_cast<float>(constant));
  if (signature_.doubles || module_.gpu_js || constant == 0 || !std::isfinite(constant) || std::isnormal(size))
    return value;
  using Limits = std::numeric_limits<float>;
  throw Problem(node.position, fmt::format("this is {}, which float32 cannot hold", constant),
                fmt::format("write {}, or set `precision` to double",
                            size > 1 ? fmt::format("Infinity or a size up to {:.2g}", Limits::max())
                                     : fmt::format("0 or a size of {:.2g} or more", Limits::min())));
}

Primitive Lowering::primitive(const JsValue& value, const Node& node) {
  if (const JsValue cell = flat_.completed(value); cell.is<Primitive>()) return *cell.as<Primitive>();
  throw Problem(node.position, fmt::format("{} is {}, where a number is needed", name_for(node), kind_of(value)),
                value.is_array() ? "index it down to one element: operators do not work on whole arrays"
                                 : "call it, or name one of its members");
}

Value Lowering::truth(const JsValue& given) {
  const JsValue value = flat_.tested(given);
  if (const auto* found = value.as<Primitive>()) return operators_.truth(*found);
  if (!value.is_array()) return builder_.boolean(true);
  context_.facts.note_test_for_undefined();
  return arrays_.exists(value);
}

Value Lowering::is_undefined(const JsValue& given) {
  const JsValue value = flat_.tested(given);
  const auto* found = value.as<Primitive>();
  if (found == nullptr) return builder_.apply(Op::bit_not, {truth(value)});
  if (!builder_.constant_of(found->value)) context_.facts.note_test_for_undefined();
  return builder_.apply(Op::bit_or, {operators_.has_tag(*found, TypeTag::undefined), operators_.is_absent(*found)});
}

JsValue Lowering::unary(const Node& node) {
  const JsValue operand = expression(node[0], node.text == "void" ? Use::effects : Use::value);
  at(node);
  if (node.text == "void") return {operators_.undefined()};
  if (node.text == "!") return {operators_.of(builder_.apply(Op::bit_not, {truth(operand)}))};
  return {operators_.unary(node.text, primitive(operand, node[0]))};
}

JsValue Lowering::binary(std::string_view symbol, const JsValue& left, const JsValue& right, const Node& node) {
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

JsValue Lowering::choose(Value condition, const std::function<JsValue()>& if_true,
                         const std::function<JsValue()>& if_false, Use use) {
  // Points-to sets go by the order in which they are asked for, so every path asks.
  PointsToSet& points_to = context_.facts.next_points_to();
  if (use == Use::effects) {
    builder_.if_(condition, if_true, if_false);
    return {operators_.undefined()};
  }
  if (const auto known = builder_.constant_of(condition)) {
    JsValue chosen;
    for (const bool arm : {true, false}) {
      const std::function<JsValue()>& value = arm ? if_true : if_false;
      if (arm == (known->bits != 0)) {
        chosen = value();
      } else {
        builder_.if_(builder_.boolean(false), value);
      }
    }
    return chosen;
  }

  const Position position = builder_.position();
  Variable chosen(context_, points_to, "this value");
  const std::uint32_t truthy = builder_.add_slot({.type = Type::boolean});
  std::array<Value, 2> tags;
  const auto arm = [&](const std::function<JsValue()>& evaluate, Value& tag) {
    const JsValue value = chosen.converted(evaluate());
    builder_.set_position(position);
    chosen.assign(value);
    if (const auto* found = value.as<Primitive>()) {
      builder_.store(truthy, truth(value));
      tag = found->tag;
    }
  };
  builder_.if_(condition, [&] { arm(if_true, tags[0]); }, [&] { arm(if_false, tags[1]); });
  JsValue value = std::move(chosen).take();
  if (auto* found = std::get_if<Primitive>(&value.form)) {
    found->truth = builder_.load(truthy);
    if (tags[0] && tags[0] == tags[1]) found->tag = tags[0];
    if (found->tag == operators_.tag(TypeTag::boolean)) found->value = found->truth;
  }
  return value;
}

JsValue Lowering::logical(std::string_view symbol, const JsValue& left, const std::function<JsValue()>& right,
                          Use use) {
  const auto kept = [&] {
    JsValue value = symbol == "&&" ? flat_.tested(left) : left;
    // An array is only ever falsy by being undefined.
    if (symbol == "&&" && value.is_array()) return JsValue{operators_.undefined()};
    auto* found = std::get_if<Primitive>(&value.form);
    if (found != nullptr && symbol != "??") found->truth = builder_.boolean(symbol == "||");
    return value;
  };
  if (symbol == "||") return choose(truth(left), kept, right, use);
  if (symbol == "??") return choose(is_undefined(left), right, kept, use);
  return choose(truth(left), right, kept, use);
}

JsValue Lowering::tested(const Node& node) {
  const Node& read = node.syntax == Syntax::chain ? node[0] : node;
  if (signature_.report_out_of_range && read.syntax == Syntax::index) tested_reads_.insert(&read);
  return expression(node);
}

JsValue Lowering::optional_chain(const Node& node, Use use) {
  context_.facts.note_test_for_undefined();
  Variable value = new_variable("this value");
  value.assign({operators_.absent()});
  builder_.block([&](Label end) {
    chain_ends_.push_back(end);
    const JsValue reached = expression(node[0], use);
    if (use == Use::value) value.assign(reached);
    chain_ends_.pop_back();
  });
  return std::move(value).take();
}

JsValue Lowering::optional_link(const Node& node) {
  JsValue owner = expression(node[0]);
  builder_.if_(is_undefined(owner), [&] { builder_.break_(chain_ends_.back()); });
  return owner;
}

JsValue Lowering::member(const JsValue& owner, const Node& node, const Node& source) {
  at(node);
  if (const auto* builtin = owner.as<Builtin>()) {
    if (builtin->name.starts_with("this")) return representable(member_of_this(builtin->name, node.text), node);
    return representable(builtin_value(context_, fmt::format("{}.{}", builtin->name, node.text)), node);
  }
  if (!owner.is_array()) {
    throw Problem(node.position,
                  fmt::format("{} is {}, and has no {}", name_for(source), kind_of(owner), backquoted(node.text)),
                  "check the number of indices against the data");
  }
  if (const auto channel = channel_named(node.text)) return flat_.element(owner, operators_.literal(*channel), node);
  flat_.note_array(owner);
  if (node.text == "length") return {operators_.of(arrays_.length(owner))};
  if (node.text == "linear") return arrays_.resampled(owner, [](Sampling& axis) { axis.linear = true; });
  if (const auto edge = edge_named(node.text))
    return arrays_.resampled(owner, [&](Sampling& axis) { axis.edge = *edge; });
  throw Problem(node.position, "an array in a kernel has no " + backquoted(node.text),
                "it has `length`, `fill`, `clamped`, `mirrored`, `reflected`, `wrapped` and `linear`; write a loop for "
                "anything else");
}

void Lowering::require_array(const JsValue& value, const Node& node) {
  if (value.is_array()) return;
  throw Problem(
      node.position, fmt::format("{} is {}, not an array, and cannot be indexed", name_for(node), kind_of(value)),
      "check the number of indices against the data, and that a variable is given its array before it is read");
}

Lowering::Reference Lowering::reference_to(const Node& target, bool pins) {
  if (target.syntax == Syntax::name) return {.node = &target};
  const bool indexed = target.syntax == Syntax::index;
  Reference reference{.node = &target, .array = expression(target[0])};
  if (pins || (indexed && may_move_arrays(target[1], target[0])))
    reference.array = arrays_.pin(std::move(reference.array));
  const auto channel = indexed ? std::nullopt : channel_named(target.text);
  if (!indexed && (!channel || !reference.array.is_array())) {
    throw Problem(target.position, backquoted(target.text) + " is read-only",
                  "copy it into a variable, and change that");
  }
  require_array(reference.array, target[0]);
  reference.index =
      channel ? operators_.literal(*channel) : operators_.number(primitive(expression(target[1]), target[1]));
  return reference;
}

JsValue Lowering::read(const Reference& reference) {
  at(*reference.node);
  if (reference.node->syntax == Syntax::name) return read(*reference.node);
  const auto element = [&] { return flat_.element(reference.array, reference.index, *reference.node); };
  if (!tested_reads_.contains(reference.node) || !flat_.is_plain(reference.array)) return element();
  context_.facts.note_test_for_undefined();
  const Value inside = arrays_.has_element(reference.array, reference.index);
  return choose(inside, element, [&] { return JsValue{operators_.absent()}; }, Use::value);
}

void Lowering::write(const Reference& reference, const JsValue& value) {
  at(*reference.node);
  if (reference.node->syntax != Syntax::name) {
    // A second handle on a local array would make it count as shared.
    if (!flat_.is_short(value)) return arrays_.assign(reference.array, reference.index, value);
    return arrays_.assign(reference.array, reference.index, flat_.completed(value));
  }
  read(*reference.node);  // It must be declared by now.
  names_.at(reference.node->binding).variable->assign(value);
}

JsValue Lowering::assignment(const Node& node, Use use) {
  const Node& target = node[0];
  if (target.syntax == Syntax::array || target.syntax == Syntax::object) {
    // A swap needs no array in between.
    JsValue value = node[1].syntax == Syntax::array && use == Use::effects
                        ? JsValue{Tuple{list(node[1].children, false)}}
                        : pinned(node[1]);
    bind(target, value, false);
    return value;
  }
  const Reference reference =
      reference_to(target, target.syntax != Syntax::name && may_move_arrays(node[1], target[0]));
  const auto store = [&](JsValue value) {
    if (use == Use::value) value = arrays_.pin(std::move(value));
    const JsValue still_held = use == Use::value ? value : JsValue{};  // So that the array is shared, not moved.
    write(reference, value);
    return value;
  };
  if (node.text.empty()) return store(expression(node[1]));
  const JsValue before = read(reference);
  if (is_logical(node.text)) return logical(node.text, before, [&] { return store(expression(node[1])); }, use);
  return store(binary(node.text, before, expression(node[1]), node));
}

JsValue Lowering::update(const Node& node) {
  const Reference reference = reference_to(node[0], false);
  const Primitive before = operators_.unary("+", primitive(read(reference), node[0]));
  const Primitive after = operators_.binary(node.text.substr(1), before, operators_.of(operators_.literal(1)));
  write(reference, {after});
  return {node.syntax == Syntax::prefix ? after : before};
}

}  // namespace polykern::ir::js
