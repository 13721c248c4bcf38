#include "ir/js/syntax/resolve.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "ir/js/syntax/bundlers.hpp"
#include "ir/js/syntax/capped_loops.hpp"
#include "ir/js/syntax/problem.hpp"

namespace polykern::ir::js {
namespace {

using BindingKind = Binding::Kind;

class Resolver {
 public:
  Resolver(Module& module, IsBuiltin is_builtin) : module_(module), is_builtin_(is_builtin) {}

  void run() {
    Node outermost;
    scopes_.push_back({&outermost, {}});
    declare_helpers();
    module_.helpers = outermost.declared;
    for (Module::Text& text : module_.texts) {
      if (!module_.gpu_js || text.function == &module_.kernel()) wanted_.push_back(&text);
    }
    for (std::size_t next = 0; next < wanted_.size(); ++next) {  // NOLINT(modernize-loop-convert): it grows.
      const Module::Text& text = *wanted_[next];
      if (text.mistake) std::rethrow_exception(text.mistake);
      visit(text.function);
      if (module_.gpu_js) mark_capped_loops(*text.function, module_.gpu_js->dynamic_output);
    }
    for (const Module::Text* text : wanted_) refuse_recursion(*text->function);
    for (const auto& [function, calls] : calls_) refuse_recursion(*function);
  }

 private:
  struct Scope {
    Node* node;
    std::map<std::string_view, Binding*> names;
  };

  void declare_helpers() {
    const std::size_t first_mapped = module_.texts.size() - module_.map_names.size();
    for (std::size_t index = 1; index < module_.texts.size(); ++index) {
      const Module::Text& text = module_.texts[index];
      const Node& function = *text.function;
      if (function.text.empty() && !module_.gpu_js)
        throw Problem(function.position, "a helper needs a name", "write it as in `function twice(x) { ... }`");
      // To replace a helper of the kernel map would leave its output at 0.
      const Binding* earlier = find(function.text);
      if (earlier != nullptr && earlier->function->position.source >= first_mapped) throw declared_twice(function);
      declare_function(function);
    }
    for (const External& external : module_.externals) {
      // A helper of a native function's name is its portable body.
      Binding* helper = find(external.name);
      const bool portable = helper != nullptr && helper->external == nullptr && external.native;
      (portable ? *helper : declare({.text = external.name}, BindingKind::function)).external = &external;
    }
    for (const Module::Text& text : module_.texts | std::views::reverse) {
      Binding* helper = find(text.function->text);
      if (!text.own_name.empty() && helper != nullptr && !is_builtin_(text.own_name))
        scopes_.back().names.try_emplace(text.own_name, helper);
    }
  }

  static Problem declared_twice(const Node& name) {
    return {name.position, backquoted(name.text) + " is declared twice", "give one of them another name"};
  }

  Binding& declare(const Node& name, BindingKind kind) {
    Scope& scope = scopes_.back();
    const auto [entry, fresh] = scope.names.try_emplace(name.text);
    if (fresh) {
      entry->second = &module_.bindings.emplace_back(Binding{.name = name.text, .kind = kind, .owner = function_});
      // A later case may be entered without passing the declaration.
      entry->second->varies = scope.node->syntax == Syntax::switch_ && kind != BindingKind::function;
      scope.node->declared.push_back(entry->second);
      return *entry->second;
    }
    Binding& earlier = *entry->second;
    if (module_.gpu_js && name.syntax == Syntax::function && earlier.function != nullptr) return earlier;
    const bool repeats_var =
        kind == BindingKind::var && (earlier.kind == BindingKind::var || earlier.kind == BindingKind::parameter);
    if (!repeats_var) throw declared_twice(name);
    earlier.varies = true;
    return earlier;
  }

  void declare_function(const Node& function) { declare(function, BindingKind::function).function = &function; }

  /// Calls `on_target` for each thing that a pattern assigns to, and `on_default` for each default value, in order.
  void each_target(Node* pattern, const auto& on_target, const auto& on_default) {
    if (pattern == nullptr) return;
    const DepthGuard guard(depth_, pattern->position);
    if (pattern->syntax == Syntax::array || pattern->syntax == Syntax::object || pattern->syntax == Syntax::property) {
      for (Node* child : pattern->children) each_target(child, on_target, on_default);
    } else if (pattern->syntax == Syntax::assignment && pattern->text.empty()) {
      on_default(pattern->children[1]);
      each_target(pattern->children[0], on_target, on_default);
    } else if (pattern->syntax == Syntax::spread) {
      throw Problem(pattern->position, "a kernel cannot gather values with `...`", "name each of them");
    } else {
      on_target(*pattern);
    }
  }

  void declare_pattern(Node* pattern, BindingKind kind) {
    each_target(
        pattern,
        [&](Node& name) {
          if (name.syntax != Syntax::name) throw Problem(name.position, "expected a name");
          name.binding = &declare(name, kind);
        },
        [](Node*) {});
  }

  /// Declares, ahead of their use, the `var`s anywhere in a statement.
  void declare_vars(Node* node) {
    if (node == nullptr || node->syntax < Syntax::block) return;
    const DepthGuard guard(depth_, node->position);
    for (Node* child : node->children) {
      if (node->syntax == Syntax::declaration && node->text == "var") {
        declare_pattern(child->children[0], BindingKind::var);
      } else {
        declare_vars(child);
      }
    }
  }

  void declare_lexical(std::span<Node* const> statements) {
    for (const Node* statement : statements) {
      if (statement->syntax == Syntax::function) declare_function(*statement);
      if (statement->syntax != Syntax::declaration || statement->text == "var") continue;
      for (Node* declarator : statement->children) {
        declare_pattern(declarator->children[0], statement->text == "let" ? BindingKind::let : BindingKind::constant);
      }
    }
  }

  /// A `var` that is declared in `body` surely has its value only until `body` ends.
  void in_branch(const auto& body) {
    const std::size_t before = initialized_.size();
    body();
    for (; initialized_.size() > before; initialized_.pop_back()) is_initialized_.erase(initialized_.back());
  }

  void in_scope(Node& node, const auto& body) {
    scopes_.push_back({&node, {}});
    in_branch(body);
    scopes_.pop_back();
  }

  /// Functions come last, as they may use what is declared after them.
  void visit_statements(std::span<Node* const> statements) {
    for (Node* statement : statements) {
      if (statement->syntax != Syntax::function) visit(statement);
    }
    for (Node* statement : statements) {
      if (statement->syntax == Syntax::function) visit(statement);
    }
  }

  void visit_branch(Node* statement) {
    if (statement == nullptr) return;
    if (statement->syntax == Syntax::function ||
        (statement->syntax == Syntax::declaration && statement->text != "var")) {
      throw Problem(statement->position, "a declaration cannot stand alone here", "put it in braces");
    }
    in_branch([&] { visit(statement); });
  }

  void visit(Node* pointer) {
    if (pointer == nullptr) return;
    Node& node = *pointer;
    const DepthGuard guard(depth_, node.position);
    unbundle(module_, node, visible_);
    if (node.syntax == Syntax::index && node[0].syntax == Syntax::index)
      node.children[0]->indices_after = node.indices_after + 1;
    switch (node.syntax) {
      case Syntax::name: return use(node);
      case Syntax::object:
        throw Problem(node.position, "a kernel cannot use an object", "use an array, or separate variables");
      case Syntax::function: return visit_function(node);
      case Syntax::call: return visit_call(node);
      case Syntax::prefix:
      case Syntax::postfix: return assign(*node.children[0]);
      case Syntax::assignment:
        visit(node.children[1]);
        return node.text.empty() ? assign_pattern(node.children[0]) : assign(*node.children[0]);
      case Syntax::declarator: return visit_declarator(node);
      case Syntax::block:
        return in_scope(node, [&] {
          declare_lexical(node.children);
          visit_statements(node.children);
        });
      case Syntax::if_:
        visit(node.children[0]);
        visit_branch(node.children[1]);
        return visit_branch(node.children[2]);
      case Syntax::break_:
      case Syntax::continue_: return resolve_jump(node, jump_targets_);
      case Syntax::for_:
      case Syntax::for_of:
      case Syntax::do_while:
      case Syntax::switch_:
      case Syntax::labeled: return visit_jump_target(node);
      default:
        for (Node* child : node.children) visit(child);
    }
  }

  void visit_jump_target(Node& node) {
    const std::span children = node.children;
    jump_targets_.push_back(&node);
    in_scope(node, [&] {
      if (node.syntax == Syntax::switch_) return visit_switch(node);
      if (node.syntax == Syntax::for_ || node.syntax == Syntax::for_of) visit_loop_head(node);
      visit_branch(node.syntax == Syntax::do_while ? children.front() : children.back());
      if (node.syntax == Syntax::for_ || node.syntax == Syntax::do_while)
        visit(children[node.syntax == Syntax::for_ ? 2 : 1]);
    });
    jump_targets_.pop_back();
  }

  void visit_loop_head(Node& loop) {
    const std::span children = loop.children;
    const bool declares = children[0] != nullptr && children[0]->syntax == Syntax::declaration;
    if (declares) declare_lexical(children.first(1));
    if (loop.syntax == Syntax::for_of) visit(children[1]);
    if (loop.syntax == Syntax::for_of && !declares) {
      assign_pattern(children[0]);
    } else {
      visit(children[0]);
    }
    if (loop.syntax == Syntax::for_) visit(children[1]);
  }

  void visit_switch(Node& node) {
    visit(node.children[0]);
    const std::span cases = node.rest();
    for (const Node* entry : cases) declare_lexical(entry->rest());
    for (const Node* entry : cases) {
      visit(entry->children[0]);
      in_branch([&] { visit_statements(entry->rest()); });
    }
  }

  void visit_function(Node& function) {
    const Node* outer = std::exchange(function_, &function);
    const std::vector<const Node*> outer_targets = std::exchange(jump_targets_, {});
    own_names_.push_back(function.text);
    in_scope(function, [&] {
      const std::span parameters = function.parameters();
      Node& body = function.body();
      for (Node* parameter : parameters) declare_pattern(parameter, BindingKind::parameter);
      for (Node* parameter : parameters) each_target(parameter, [](Node&) {}, [&](Node* value) { visit(value); });
      declare_vars(&body);
      declare_lexical(body.children);
      visit_statements(body.children);
    });
    own_names_.pop_back();
    jump_targets_ = outer_targets;
    function_ = outer;
  }

  void visit_declarator(Node& declarator) {
    visit(declarator.children[1]);
    each_target(
        declarator.children[0],
        [&](const Node& name) {
          if (name.binding->kind != BindingKind::var) return;
          if (is_initialized_.insert(name.binding).second) initialized_.push_back(name.binding);
        },
        [&](Node* value) { visit(value); });
  }

  void visit_call(Node& call) {
    for (Node* child : call.children) visit(child);
    const Node* callee = &callee_of(call);
    if (callee->binding != nullptr && callee->binding->function != nullptr) calls_[function_].push_back(callee);
  }

  [[nodiscard]] Binding* find(std::string_view name) const {
    const auto scope = std::ranges::find_if(scopes_.rbegin(), scopes_.rend(),
                                            [&](const Scope& around) { return around.names.contains(name); });
    return scope != scopes_.rend() ? scope->names.at(name) : nullptr;
  }

  void use(Node& name) {
    if (name.binding == nullptr) name.binding = find(name.text);
    if (name.binding == nullptr && !is_builtin_(name.text)) throw unknown(name);
    if (name.binding == nullptr) return;
    if (name.binding->kind == BindingKind::var && !is_initialized_.contains(name.binding)) name.binding->varies = true;
    if (name.binding->function != nullptr) {
      Module::Text* text = &module_.texts[name.binding->function->position.source];
      if (std::ranges::count(wanted_, text) == 0) wanted_.push_back(text);
    }
    const External* external = name.binding->external;
    if (external != nullptr && !external->native && std::ranges::count(module_.live_values, name.text) == 0) {
      module_.live_values.push_back(name.text);
    }
  }

  [[nodiscard]] Problem unknown(const Node& name) const {
    if (std::ranges::find(own_names_, name.text) != own_names_.end())
      return recursion_problem(name.position, name.text);
    std::vector<std::string_view> names;
    for (const Scope& scope : scopes_) {
      for (const auto& [known, binding] : scope.names) names.push_back(known);
    }
    return {name.position, backquoted(name.text) + " is not defined in the kernel",
            suggestion(name.text, names,
                       "a kernel cannot see the program around it: pass the value as an argument or a constant")};
  }

  void assign_pattern(Node* pattern) {
    each_target(pattern, [&](Node& target) { assign(target); }, [&](Node* value) { visit(value); });
  }

  void assign(Node& target) {
    if (target.syntax != Syntax::name && target.syntax != Syntax::index && target.syntax != Syntax::member) {
      throw Problem(target.position, "this cannot be assigned to", "to compare, write `===`");
    }
    visit(&target);
    if (target.syntax != Syntax::name) return;
    Binding* binding = target.binding;
    const bool constant = binding != nullptr && binding->kind == BindingKind::constant && !module_.gpu_js;
    if (binding == nullptr || constant || binding->kind == BindingKind::function) {
      throw Problem(target.position,
                    backquoted(target.text) + (constant ? " is a `const`, and" : "") + " cannot be assigned to",
                    "declare a variable with `let`");
    }
    binding->varies = true;
    binding->assigned_by_helper = binding->assigned_by_helper || binding->owner != function_;
  }

  /// Among declared functions, called or not. One that is held in a variable is caught when it is inlined.
  void refuse_recursion(const Node& function) {
    const DepthGuard guard(depth_, function.position);
    if (!on_path_.try_emplace(&function, true).second) return;
    if (const auto calls = calls_.find(&function); calls != calls_.end()) {
      for (const Node* callee : calls->second) {
        const auto known = on_path_.find(callee->binding->function);
        if (known != on_path_.end() && known->second) throw recursion_problem(callee->position, callee->text);
        refuse_recursion(*callee->binding->function);
      }
    }
    on_path_[&function] = false;
  }

  Module& module_;
  IsBuiltin is_builtin_;
  VisibleNames visible_{
      .is_free = [this](std::string_view name) { return find(name) == nullptr && !is_builtin_(name); },
      .helper =
          [this](std::string_view name) {
            return scopes_.front().names.contains(name) ? scopes_.front().names.at(name) : nullptr;
          }};
  /// The texts to resolve. gpu.js looks at a helper only once it is named.
  std::vector<Module::Text*> wanted_;
  std::vector<Scope> scopes_;
  const Node* function_ = nullptr;
  std::vector<std::string_view> own_names_;
  std::vector<const Node*> jump_targets_;
  std::vector<const Binding*> initialized_;
  std::unordered_set<const Binding*> is_initialized_;
  std::map<const Node*, std::vector<const Node*>> calls_;
  std::unordered_map<const Node*, bool> on_path_;
  int depth_ = 0;
};

}  // namespace

void resolve(Module& module, IsBuiltin is_builtin) { Resolver(module, is_builtin).run(); }

}  // namespace polykern::ir::js
