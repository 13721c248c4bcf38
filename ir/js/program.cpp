#include "ir/js/program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>

#include "ir/features.hpp"
#include "ir/frontend/limits.hpp"
#include "ir/js/lower/builtins.hpp"
#include "ir/js/lower/lowering.hpp"
#include "ir/js/numbers/passes.hpp"
#include "ir/js/syntax/parser.hpp"
#include "ir/js/syntax/problem.hpp"
#include "ir/js/syntax/resolve.hpp"
#include "ir/transform/simplify/passes.hpp"
#include "ir/verify.hpp"

namespace polykern::ir::js {
namespace {

constexpr std::size_t kMaxTextBytes = std::size_t{1} << 22U;

SourceError error_in(const Module& module, const Problem& problem) {
  const Module::Text& text = module.texts.at(problem.position.source);
  return {explain(problem, text.content, text.owner), problem.position};
}

/// A helper for gpu.js, which looks only at those that are called.
void parse_leniently(Module& module, std::uint32_t source) {
  Module::Text& text = module.texts[source];
  try {
    Parser parser(module, source);
    text.function = parser.whole_function();
    text.own_name = parser.function_names().own;
    return;
  } catch (const Problem&) {
    text.mistake = std::current_exception();
  }
  // A text without even a name is a mistake at once.
  const Parser::Names names = Parser(module, source, text.content.find('{')).function_names();
  if (names.name.empty()) std::rethrow_exception(text.mistake);
  text.own_name = names.own;
  Node* body = &module.nodes.emplace_back();
  text.function = &module.nodes.emplace_back(
      Node{.syntax = Syntax::function, .position = {source, 1, 1}, .text = names.name, .children = {body}});
}

/// `name` is for a function that has none of its own.
void add_text(Module& module, std::string content, std::string owner, std::string_view name = {}) {
  const auto source = static_cast<std::uint32_t>(module.texts.size());
  // An editor shows no column for a byte-order mark.
  constexpr std::string_view kMark = "\uFEFF";
  if (content.starts_with(kMark)) content.erase(0, kMark.size());
  Module::Text& text = module.texts.emplace_back(Module::Text{std::move(content), std::move(owner)});
  if (text.content.size() > kMaxTextBytes) {
    throw Problem({source, 1, 1}, fmt::format("the text is longer than {} bytes", kMaxTextBytes),
                  "pass tables as constants");
  }
  if (module.gpu_js && source > 0) {
    parse_leniently(module, source);
  } else {
    text.function = Parser(module, source).whole_function();
  }
  if (text.function->text.empty()) text.function->text = name;
  if (source > 0 && !text.function->text.empty()) text.owner = "function " + backquoted(text.function->text);
}

void add_externals(Module& module, Sources& sources) {
  NativeLibrary library(std::move(sources.native_prelude));
  for (NativeSource& source : sources.natives) {
    External& external = module.externals.emplace_back(External{source.name, library.add(source.name, source.glsl)});
    if (source.portable.empty()) continue;
    add_text(module, std::move(source.portable), "the portable body of " + backquoted(external.name), external.name);
    module.texts.back().function->text = external.name;
  }
  module.native_source = library.source();
  for (std::string& name : sources.live_values) module.externals.push_back({std::move(name)});
}

std::string pattern_text(const Node* pattern) {
  if (pattern == nullptr) return {};
  if (pattern->syntax == Syntax::assignment) return pattern_text(pattern->children[0]);
  if (pattern->syntax != Syntax::array && pattern->syntax != Syntax::object) return std::string(pattern->text);
  std::string text(pattern->text);
  for (const Node* child : pattern->children) text += (text.size() > 1 ? ", " : "") + pattern_text(child);
  return text + (pattern->syntax == Syntax::array ? "]" : "}");
}

std::vector<std::string> parameter_names(const Node& function) {
  std::vector<std::string> names;
  for (const Node* parameter : function.parameters()) names.push_back(pattern_text(parameter));
  return names;
}

void add_helper(Module& module, std::string content, std::string owner) {
  add_text(module, std::move(content), std::move(owner));
  if (module.gpu_js) module.texts.back().types = module.gpu_js->helpers.at(module.helper_parameters.size());
  module.helper_parameters.push_back(parameter_names(*module.texts.back().function));
}

void add_spare_functions(Module& module, Sources& sources) {
  std::set<std::string, std::less<>> taken(sources.live_values.begin(), sources.live_values.end());
  for (const NativeSource& native : sources.natives) {
    if (!native.portable.empty()) taken.insert(native.name);
  }
  for (std::size_t index = 1; index < module.texts.size(); ++index) taken.emplace(module.texts[index].function->text);
  for (std::size_t number = 1; std::string & function : sources.spare_functions) {
    add_helper(module, std::move(function), fmt::format("the device's helper {}", number++));
    if (taken.contains(module.texts.back().function->text)) module.texts.pop_back();
  }
}

}  // namespace

std::string function_name(std::string_view text) try {
  if (text.size() > kMaxTextBytes) return {};
  Module module;
  module.texts.push_back({std::string(text)});
  return std::string(Parser(module, 0).function_names().name);
} catch (const Problem&) {
  return {};
}

Program::Program(Sources sources) {
  const auto module = std::make_shared<Module>();
  module->gpu_js = std::move(sources.gpu_js);
  try {
    add_text(*module, std::move(sources.kernel), "");
    if (module->gpu_js) module->texts.back().types = module->gpu_js->kernel;
    for (std::string& function : sources.functions)
      add_helper(*module, std::move(function), fmt::format("helper {}", module->texts.size()));
    add_spare_functions(*module, sources);
    add_externals(*module, sources);
    for (auto& [name, function] : sources.map) {
      add_text(*module, std::move(function), "the helper for " + backquoted(name),
               module->map_names.emplace_back(name));
    }
    resolve(*module, is_builtin_name);
  } catch (const Problem& problem) {
    throw error_in(*module, problem);
  }
  module_ = module;
}

std::vector<std::string> Program::parameters() const { return parameter_names(module_->kernel()); }

std::vector<std::string> Program::helper_parameters(std::size_t index) const {
  return module_->helper_parameters.at(index);
}

std::vector<std::string> Program::live_values() const {
  return {module_->live_values.begin(), module_->live_values.end()};
}

std::size_t Program::required_arguments() const {
  std::span parameters = module_->kernel().parameters();
  while (!parameters.empty() && parameters.back()->syntax == Syntax::assignment)
    parameters = parameters.first(parameters.size() - 1);
  return parameters.size();
}

Kernel Program::compile(const Signature& signature) const { return translate(signature, false).kernel; }

std::optional<PrintingKernel> Program::compile_printing(const Signature& signature) const {
  if (std::ranges::count(module_->nodes, std::string_view("console"), &Node::text) == 0) return std::nullopt;
  PrintingKernel printing = translate(signature, true);
  return printing.formats.empty() ? std::nullopt : std::optional(std::move(printing));
}

PrintingKernel Program::translate(const Signature& signature, bool prints) const {
  try {
    auto [draft, formats] = lower(*module_, signature, prints);
    require_within_limits(draft);
    verify(draft, Form::draft);
    // Each element of a small array gets a form of its own, so that a hash can sit beside a fraction. Indices become
    // constant, and the tags of types vanish, only once variables are forwarded.
    const Kernel promoted = promote_slots(promote_slots(split_arrays(promote_slots(leave_failed_loops(draft)))));
    Kernel kernel = remove_dead(draft.doubles ? hold_in_doubles(promoted) : choose_forms(promoted));
    if (!features_of(kernel).native) kernel.native_source.clear();
    verify(kernel);
    return {std::move(kernel), std::move(formats)};
  } catch (const Problem& problem) {
    throw error_in(*module_, problem);
  } catch (const TooLarge& error) {
    throw error_at(error.position, error.what());
  }
}

SourceError Program::error_at(Position position, const std::string& problem) const {
  return error_in(*module_, Problem(position, problem));
}

}  // namespace polykern::ir::js
