#include "ir/js/lower/lowering.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "ir/frontend/pixels.hpp"
#include "ir/js/lower/builtins.hpp"
#include "ir/js/syntax/problem.hpp"

namespace polykern::ir::js {

namespace {

/// Whether a kernel that returns nothing needs no output. Its result is then taken for f32 zeros.
bool only_changes_arguments(const Signature& signature) {
  const auto is_writable = [](const ArgumentType& type) {
    return std::holds_alternative<TensorType>(type) && std::get<TensorType>(type).writable;
  };
  return std::ranges::any_of(signature.arguments, is_writable) && !signature.cell_shape &&
         signature.result.value_or(signature.doubles ? Element::f64 : Element::f32) == Element::f32;
}

}  // namespace

PrintingKernel lower(const Module& module, const Signature& signature, bool prints) {
  Facts facts;
  PrintingKernel draft;
  while (facts.start_round()) {
    try {
      draft = Lowering(module, signature, prints, facts).run();
    } catch (const Facts::Restart&) {
      continue;
    } catch (const Problem&) {
      if (!facts.is_stale()) throw;
    }
  }
  return draft;
}

std::string name_for(const Node& node) {
  if (node.syntax == Syntax::name || node.syntax == Syntax::member) return backquoted(node.text);
  if (node.syntax == Syntax::chain || node.syntax == Syntax::optional) return name_for(node[0]);
  if (node.syntax == Syntax::call) return "the result of " + name_for(node[0]);
  if (node.syntax != Syntax::index) return "this";
  return node[0].syntax == Syntax::index ? name_for(node[0]) : "an element of " + name_for(node[0]);
}

bool may_move_arrays(const Node& later, const Node& array) {
  const bool only_by_name =
      array.syntax == Syntax::name && array.binding != nullptr && !array.binding->assigned_by_helper;
  return any_node(later, [&](const Node& inner) {
    if (inner.syntax != Syntax::call) return inner.syntax == Syntax::assignment;
    const bool built_in = inner[0].syntax == Syntax::member && inner[0].text != "fill";
    return !only_by_name && !built_in;
  });
}

Lowering::Lowering(const Module& module, const Signature& signature, bool prints, Facts& facts)
    : module_(module),
      signature_(signature),
      prints_(prints),
      context_(signature.outline(), facts, module.gpu_js.has_value()),
      result_(context_, "the kernel") {
  for (std::size_t index = module.texts.size() - module.map_names.size(); index < module.texts.size(); ++index) {
    const Node* function = module.texts[index].function;
    mapped_.emplace_back(function, CellResult(context_, backquoted(function->text)));
  }
}

PrintingKernel Lowering::run() && {
  const Node& kernel = module_.kernel();
  at(kernel);
  std::vector<JsValue> arguments = kernel_arguments();
  builder_.outline().native_source = module_.native_source;
  std::vector<Scalar>& scalars = builder_.outline().scalars;
  folded_ = {static_cast<std::uint32_t>(scalars.size()), static_cast<std::uint32_t>(signature_.folded.size())};
  for (const Bounds size : signature_.folded) scalars.push_back({Type::i32, size});
  first_live_value_ = static_cast<std::uint32_t>(scalars.size());
  const Element fraction = signature_.doubles ? Element::f64 : Element::f32;
  scalars.resize(first_live_value_ + module_.live_values.size(), {value_type(fraction)});
  in_scope(module_.helpers, [&] {
    in_scope(kernel.declared, [&] {
      bind_parameters(kernel, std::move(arguments));
      run_body(kernel, {.use = signature_.graphical ? Use::effects : Use::value, .give = [&](const JsValue& value) {
                          result_.give(flat_.completed(value, types_of(kernel).result.cell.size()),
                                       signature_.boolean_result);
                        }});
    });
  });
  auto undeclared = signature_.doubles ? std::optional(fraction) : std::nullopt;
  if (module_.gpu_js) undeclared = module_.gpu_js->result;
  if (signature_.graphical) {
    result_.finish_color(module_.gpu_js ? module_.gpu_js->color_steps : 0);
  } else if (result_.is_given() || !mapped_.empty() || !only_changes_arguments(signature_)) {
    result_.finish(signature_.result ? signature_.result : undeclared, signature_.cell_shape);
  }
  for (auto& [function, result] : mapped_) result.finish(undeclared, std::nullopt);
  return {std::move(builder_).finish(), log_.formats()};
}

std::vector<JsValue> Lowering::kernel_arguments() {
  const std::span parameters = module_.kernel().parameters();
  if (signature_.arguments.size() > parameters.size()) {
    throw Problem(builder_.position(), fmt::format("the kernel is given {} arguments, and takes {}",
                                                   signature_.arguments.size(), parameters.size()));
  }
  std::vector<JsValue> arguments;
  for (const ArgumentType& type : signature_.arguments) {
    if (const auto* tensor = std::get_if<TensorType>(&type)) {
      const Node* parameter = parameters[arguments.size()];
      if (parameter->syntax == Syntax::assignment) parameter = parameter->children[0];
      const std::string name =
          parameter->syntax == Syntax::name ? "the argument " + backquoted(parameter->text) : "an argument";
      arguments.push_back(
          add_tensor(*tensor, name, types_of(module_.kernel()).of_parameter(arguments.size(), parameter->text)));
    } else {
      std::vector<Scalar>& scalars = builder_.outline().scalars;
      scalars.push_back(std::get<Scalar>(type));
      arguments.emplace_back().form = operators_.of(builder_.scalar(static_cast<std::uint32_t>(scalars.size() - 1)));
    }
  }
  for (const auto& [name, value] : signature_.constants) {
    if (const auto* tensor = std::get_if<TensorType>(&value)) {
      const bool declared = module_.gpu_js && module_.gpu_js->constants.contains(name);
      constants_[name] = add_tensor(*tensor, "the constant " + backquoted(name),
                                    declared ? module_.gpu_js->constants.at(name) : DeclaredType{});
    } else {
      const bool* truth = std::get_if<bool>(&value);
      constants_[name] = {
          operators_.of(truth != nullptr ? builder_.boolean(*truth) : operators_.literal(std::get<double>(value)))};
    }
  }
  return arguments;
}

JsValue Lowering::add_tensor(const TensorType& tensor, std::string description, const DeclaredType& type) {
  TensorSource source{std::move(description), tensor.image, tensor.writable, type};
  if (tensor.image) source.type = {.texels = true, .cell = {kChannels}};
  return arrays_.add_tensor(tensor.input, std::move(source));
}

const FunctionTypes& Lowering::types_of(const Node& function) const {
  static const FunctionTypes kNone;
  const Module::Text& text = module_.texts[function.position.source];
  return text.function == &function ? text.types : kNone;
}

JsValue Lowering::member_of_this(const std::string& owner, std::string_view name) {
  const std::string full = fmt::format("{}.{}", owner, name);
  if (owner == "this.constants") {
    if (const auto found = constants_.find(name); found != constants_.end()) return found->second;
    std::vector<std::string_view> names;
    names.reserve(constants_.size());
    for (const auto& [known, value] : constants_) names.push_back(known);
    throw Problem(builder_.position(), "there is no constant " + backquoted(name),
                  suggestion(name, names, "add it to the `constants` setting"));
  }
  if (full == "this.thread" || full == "this.output" || full == "this.constants" || full == "this.color")
    return {Builtin{full}};
  if ((owner != "this.thread" && owner != "this.output") || name.size() != 1 ||
      kAxisNames.find(name) == std::string_view::npos) {
    throw Problem(builder_.position(), backquoted(full) + " is not part of the kernel language",
                  "`this` has `thread` and `output` (each with x, y, z, w and v), `constants` and `color`");
  }
  const auto axis = static_cast<std::uint32_t>(kAxisNames.find(name));
  if (owner == "this.output") return {operators_.of(output_size(builder_, folded_, axis))};
  if (!signature_.graphical || axis != 1) return {operators_.of(coordinate(builder_, folded_, axis))};

  return {operators_.of(row_from_bottom(builder_))};
}

void Lowering::in_scope(std::span<Binding* const> bindings, const std::function<void()>& body) {
  for (const Binding* binding : bindings) {
    Named& named = names_[binding];
    named.declared = binding->kind == Binding::Kind::var || binding->kind == Binding::Kind::function;
    if (binding->function != nullptr) named.value.emplace().form = FunctionValue{binding->function};
    if (binding->external != nullptr && (binding->function == nullptr || !signature_.portable)) {
      named.value.emplace().form = Builtin{binding->external->name, binding->external};
    }
    if (binding->varies) named.variable = new_variable(backquoted(binding->name));
  }
  body();
  for (const Binding* binding : bindings) names_.erase(binding);
}

Variable Lowering::new_variable(std::string description) {
  return {context_, context_.facts.next_points_to(), std::move(description)};
}

JsValue Lowering::read(const Node& name) {
  if (name.binding == nullptr) return builtin_value(context_, std::string(name.text));
  const auto found = names_.find(name.binding);
  if (found == names_.end()) {
    throw Problem(name.position, backquoted(name.text) + " is gone by the time that this function is called",
                  "a function cannot outlive the variables around it: pass them as arguments");
  }
  const Named& named = found->second;
  if (!named.declared)
    throw Problem(name.position, backquoted(name.text) + " is used before its declaration", "move the declaration up");
  return named.variable ? named.variable->read() : named.value.value_or(JsValue{operators_.undefined()});
}

void Lowering::bind(const Node& pattern, JsValue value, bool declares) {
  const DepthGuard guard(depth_, pattern.position);
  count_steps(1, pattern);
  at(pattern);
  if (pattern.syntax == Syntax::assignment) {
    const JsValue given =
        choose(is_undefined(value), [&] { return pinned(pattern[1]); }, [&] { return value; }, Use::value);
    bind(pattern[0], given, declares);
  } else if (pattern.syntax == Syntax::array) {
    flat_.note_array(value);
    require_array(value, pattern);
    bind_elements(pattern, arrays_.pin(std::move(value)), declares);
  } else if (pattern.syntax == Syntax::object) {
    for (const Node* property : pattern.children) {
      // A default value may stand in for a constant that is not given.
      const auto* owner = value.as<Builtin>();
      const bool defaulted = owner != nullptr && owner->name == "this.constants" &&
                             !constants_.contains(property->text) && (*property)[0].syntax == Syntax::assignment;
      bind((*property)[0], defaulted ? JsValue{operators_.undefined()} : arrays_.pin(member(value, *property, pattern)),
           declares);
    }
  } else if (declares) {
    Named& named = names_.at(pattern.binding);
    named.declared = true;
    if (named.variable) {
      named.variable->assign(value);
    } else {
      // What a parameter needs pinned has been, by the caller or by the pattern around it.
      named.value =
          pattern.binding->kind == Binding::Kind::parameter ? std::move(value) : arrays_.pin(std::move(value));
    }
  } else {
    write(reference_to(pattern, false), value);
  }
}

void Lowering::bind_elements(const Node& pattern, const JsValue& array, bool declares) {
  for (std::size_t position = 0; position < pattern.children.size(); ++position) {
    const Node* target = pattern.children[position];
    if (target == nullptr) continue;
    at(*target);
    const Value index = operators_.literal(static_cast<double>(position));
    const auto element = [&] { return arrays_.pin(arrays_.element(array, index)); };
    if (target->syntax != Syntax::assignment) {
      bind(*target, element(), declares);
      continue;
    }
    const Value present = builder_.apply(Op::lt, {index, arrays_.length(array)});
    bind(*target, choose(present, element, [&] { return JsValue{operators_.undefined()}; }, Use::value), declares);
  }
}

}  // namespace polykern::ir::js
