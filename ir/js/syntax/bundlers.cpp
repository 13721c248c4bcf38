#include "ir/js/syntax/bundlers.hpp"

#include <algorithm>
#include <array>

namespace polykern::ir::js {
namespace {

/// Functions of a compiler's own that give back their first argument, as far as a kernel can tell. Babel numbers its
/// imports, so a name need only start with one of these.
constexpr auto kPassingOn = std::to_array<std::string_view>({"_slicedToArray", "__read", "__name"});

constexpr auto kPartsOfThis = std::to_array<std::string_view>({"thread", "output", "constants", "color"});

class Unbundler {
 public:
  Unbundler(Module& module, const VisibleNames& names) : module_(module), names_(names) {}

  void rewrite(Node& node) {
    if (module_.gpu_js) {
      simplify(node);
      restore_this(node);
    }
    if (node.syntax == Syntax::call) find_helper(node);
  }

 private:
  [[nodiscard]] bool is_free(const Node& node) const {
    return node.syntax == Syntax::name && node.binding == nullptr && names_.is_free(node.text);
  }

  [[nodiscard]] bool is_module(const Node& owner) const {
    if (!module_.gpu_js) return is_free(owner);
    const Node* root = &owner;
    while (root->syntax == Syntax::member) root = root->children[0];
    return is_free(*root) || owner.syntax == Syntax::this_;
  }

  [[nodiscard]] bool passes_on(const Node& call) const {
    const Node* function = &callee_of(call);
    if (function->syntax == Syntax::member && function->text == "default") function = function->children[0];
    const bool imported = function->syntax == Syntax::member && is_free((*function)[0]);
    if (call.rest().empty() || (!imported && !is_free(*function))) return false;
    return function->text == "Object" ||
           std::ranges::any_of(kPassingOn, [&](std::string_view name) { return function->text.starts_with(name); });
  }

  void simplify(Node& node) const {
    while (node.syntax == Syntax::call && passes_on(node)) node = Node(node[1]);
    if (node.syntax != Syntax::index || node[1].syntax != Syntax::string) return;
    node.syntax = Syntax::member;
    node.text = node[1].text.substr(1, node[1].text.size() - 2);
    node.children.pop_back();
  }

  Node* this_at(Position position) {
    return &module_.nodes.emplace_back(Node{.syntax = Syntax::this_, .position = position});
  }

  /// Babel turns the `this` of an arrow function into a variable outside it, and gpu.js knows a constant by its bare
  /// name too.
  void restore_this(Node& node) {
    const bool part_of_this = std::ranges::count(kPartsOfThis, node.text) > 0;
    if (node.syntax == Syntax::member && part_of_this && is_free(node[0])) node.children[0] = this_at(node.position);
    if (!is_free(node) || !module_.gpu_js->constants.contains(node.text)) return;
    node.syntax = Syntax::member;
    node.children = {&module_.nodes.emplace_back(Node{.syntax = Syntax::member,
                                                      .position = node.position,
                                                      .text = "constants",
                                                      .children = {this_at(node.position)}})};
  }

  void find_helper(const Node& call) const {
    Node& callee = callee_of(call);
    if (module_.gpu_js) simplify(callee);
    if (callee.syntax != Syntax::member || !is_module(callee[0])) return;
    if (callee[0].syntax == Syntax::this_ && callee.text == "color") return;
    if (Binding* helper = names_.helper(callee.text))
      callee = {.syntax = Syntax::name, .position = callee.position, .text = callee.text, .binding = helper};
  }

  Module& module_;
  const VisibleNames& names_;
};

}  // namespace

Node& callee_of(const Node& call) {
  Node* callee = call.children[0];
  return callee->syntax == Syntax::sequence ? *callee->children.back() : *callee;
}

void unbundle(Module& module, Node& node, const VisibleNames& names) { Unbundler(module, names).rewrite(node); }

}  // namespace polykern::ir::js
