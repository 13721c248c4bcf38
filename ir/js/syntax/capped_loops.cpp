#include "ir/js/syntax/capped_loops.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_set>

namespace polykern::ir::js {
namespace {

class LoopMarker {
 public:
  explicit LoopMarker(bool dynamic_output) : dynamic_output_(dynamic_output) {}

  void visit(Node& node) {
    for (Node* child : node.children) {
      if (child != nullptr) visit(*child);
    }
    if (node.syntax == Syntax::declarator && !is_fixed(node.children[1])) note_open(node[0]);
    if (node.syntax == Syntax::for_) node.capped = !is_plain(node);
    if (node.syntax == Syntax::do_while) node.capped = true;
  }

 private:
  void note_open(const Node& pattern) {
    if (pattern.binding != nullptr) open_.insert(pattern.binding);
    for (const Node* part : pattern.children) {
      if (part != nullptr) note_open(*part);
    }
  }

  [[nodiscard]] bool is_plain(const Node& loop) const {
    const std::span head = std::span(loop.children).first(3);
    if (std::ranges::count(head, nullptr) > 0 || loop[0].children.size() > 1) return false;
    if (loop[0][0].syntax == Syntax::sequence || loop[2].syntax == Syntax::sequence) return false;
    return is_fixed(head[0]) && is_fixed(head[1]);
  }

  /// gpu.js goes by the value that a variable is declared with, trusts every call, and distrusts a literal or a
  /// variable that is a `factor` of a product or a quotient.
  [[nodiscard]] bool is_fixed(const Node* node, bool factor = false) const {
    if (node == nullptr) return true;
    switch (node->syntax) {
      case Syntax::number:
      case Syntax::boolean: return !factor;
      case Syntax::name:
        return node->binding == nullptr ||
               (!factor && node->binding->kind != Binding::Kind::parameter && !open_.contains(node->binding));
      case Syntax::call:
      case Syntax::array: return true;
      case Syntax::member:
        if ((*node)[0].syntax == Syntax::this_) return node->text != "output" || !dynamic_output_;
        break;
      case Syntax::binary:
      case Syntax::logical: factor = node->text == "*" || node->text == "/"; break;
      default: break;
    }
    return std::ranges::all_of(node->children, [&](const Node* child) { return is_fixed(child, factor); });
  }

  bool dynamic_output_;
  std::unordered_set<const Binding*> open_;  ///< Declared with a value that is not fixed.
};

bool is_change(const Node& node) {
  return node.syntax == Syntax::assignment || node.syntax == Syntax::prefix || node.syntax == Syntax::postfix;
}

bool adds_one(const Node& update) {
  if (update.syntax != Syntax::assignment) return is_change(update) && update.text == "++";
  return update.text == "+" && update[1].syntax == Syntax::number && update[1].number == 1;
}

}  // namespace

void mark_capped_loops(Node& function, bool dynamic_output) { LoopMarker(dynamic_output).visit(function); }

std::optional<double> start_of_count(const Node& loop) {
  if (std::ranges::count(loop.children, nullptr) > 0 || loop[0].syntax != Syntax::declaration) return std::nullopt;
  const Node& declarator = *loop[0].children.back();
  const Binding* counter = declarator[0].binding;
  const Node* start = declarator.children[1];
  if (counter == nullptr || counter->assigned_by_helper || start == nullptr || start->syntax != Syntax::number ||
      start->number != std::trunc(start->number) || start->number > INT32_MAX) {
    return std::nullopt;
  }
  const auto is_counter = [&](const Node& node) { return node.binding == counter; };
  const auto changes_counter = [&](const Node& node) {
    if (!is_change(node) && node.syntax != Syntax::declarator && node.syntax != Syntax::for_of) return false;
    return node[0].syntax != Syntax::index && any_node(node[0], is_counter);
  };
  const Node& test = loop[1];
  const bool compares = test.syntax == Syntax::binary && (test.text == "<" || test.text == "<=") && is_counter(test[0]);
  const bool counts = compares && adds_one(loop[2]) && is_counter(loop[2][0]) && !any_node(test, is_change) &&
                      !any_node(loop[3], changes_counter);
  return counts ? std::optional(start->number) : std::nullopt;
}

}  // namespace polykern::ir::js
