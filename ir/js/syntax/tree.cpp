#include "ir/js/syntax/tree.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "ir/js/syntax/problem.hpp"

namespace polykern::ir::js {
namespace {

bool is_loop(const Node& node) {
  return node.syntax == Syntax::for_ || node.syntax == Syntax::for_of || node.syntax == Syntax::do_while;
}

bool is_always_true(const Node* condition) {
  if (condition == nullptr) return true;
  if (condition->syntax == Syntax::unary && condition->text == "!") {
    return (*condition)[0].syntax == Syntax::number && (*condition)[0].number == 0;
  }
  return (condition->syntax == Syntax::number || condition->syntax == Syntax::boolean) && condition->number != 0;
}

bool is_jumped_to(const Node& statement, Syntax jump) {
  return any_node(statement, [&](const Node& node) { return node.syntax == jump && node.jump_target == &statement; });
}

bool may_complete(const Node* statement) {
  if (statement == nullptr) return true;
  const std::span children = statement->children;
  switch (statement->syntax) {
    case Syntax::return_:
    case Syntax::break_:
    case Syntax::continue_: return false;
    case Syntax::block: return std::ranges::all_of(children, may_complete);
    case Syntax::if_: return may_complete(children[1]) || may_complete(children[2]);
    case Syntax::labeled: return may_complete(children[0]) || is_jumped_to(*statement, Syntax::break_);
    case Syntax::for_: return !is_always_true(children[1]) || is_jumped_to(*statement, Syntax::break_);
    case Syntax::do_while:
      return is_jumped_to(*statement, Syntax::break_) ||
             (!is_always_true(children[1]) &&
              (may_complete(children[0]) || is_jumped_to(*statement, Syntax::continue_)));
    case Syntax::switch_:
      return std::ranges::none_of(statement->rest(), [](const Node* entry) { return entry->children[0] == nullptr; }) ||
             std::ranges::all_of(children.back()->rest(), may_complete) || is_jumped_to(*statement, Syntax::break_);
    default: return true;
  }
}

}  // namespace

DepthGuard::DepthGuard(int& depth, Position position) : depth_(depth) {
  if (depth >= kMaxDepth) {
    throw Problem(position, fmt::format("the kernel is nested more than {} levels deep", kMaxDepth),
                  "keep parts of long expressions in variables");
  }
  ++depth;
}

void resolve_jump(Node& jump, std::span<const Node* const> targets) {
  const bool continues = jump.syntax == Syntax::continue_;
  const auto found = std::ranges::find_if(targets.rbegin(), targets.rend(), [&](const Node* around) {
    if (!jump.text.empty()) return around->syntax == Syntax::labeled && around->text == jump.text;
    return is_loop(*around) || (around->syntax == Syntax::switch_ && !continues);
  });
  if (found == targets.rend()) {
    throw Problem(
        jump.position,
        fmt::format("there is no {} around this `{}`", jump.text.empty() ? "loop" : "label " + backquoted(jump.text),
                    continues ? "continue" : "break"),
        "a jump cannot leave a function: use `return`");
  }
  const Node* target = *found;
  while (target->syntax == Syntax::labeled && ((*target)[0].syntax == Syntax::labeled || is_loop((*target)[0])))
    target = target->children[0];
  if (continues && !is_loop(*target))
    throw Problem(jump.position, backquoted(jump.text) + " does not label a loop", "use `break`");
  jump.jump_target = target;
}

bool may_return_nothing(const Node& function) {
  const Node& body = function.body();
  return may_complete(&body) ||
         any_node(body, [](const Node& node) { return node.syntax == Syntax::return_ && node.children[0] == nullptr; });
}

}  // namespace polykern::ir::js
