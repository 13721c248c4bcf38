#include <algorithm>
#include <array>

#include "ir/js/syntax/parser.hpp"
#include "ir/js/syntax/problem.hpp"

namespace polykern::ir::js {
namespace {

struct BinaryOperator {
  std::string_view text;
  int precedence;
};

constexpr int kLastLogical = 2;
constexpr int kEquality = 6;
constexpr int kOrder = 7;
constexpr int kPower = 11;

constexpr auto kOperators = std::to_array<BinaryOperator>({
    {"??", 1},          {"||", 1},         {"&&", kLastLogical},
    {"|", 3},           {"^", 4},          {"&", 5},
    {"==", kEquality},  {"!=", kEquality}, {"===", kEquality},
    {"!==", kEquality}, {"<", kOrder},     {">", kOrder},
    {"<=", kOrder},     {">=", kOrder},    {"<<", 8},
    {">>", 8},          {">>>", 8},        {"+", 9},
    {"-", 9},           {"*", 10},         {"/", 10},
    {"%", 10},          {"**", kPower},
});

/// 0 if it is no binary operator.
int precedence_of(std::string_view text) {
  const auto* found = std::ranges::find(kOperators, text, &BinaryOperator::text);
  return found == kOperators.end() ? 0 : found->precedence;
}

bool is_unary(std::string_view text) {
  return text == "-" || text == "+" || text == "!" || text == "~" || text == "void";
}

}  // namespace

Node* Parser::expression() {
  const Token& start = peek();
  Node* first = assignment();
  if (!at(",")) return first;
  Node* node = make(Syntax::sequence, start, {first});
  while (accept(",")) node->children.push_back(assignment());
  return node;
}

Node* Parser::assignment() {
  const DepthGuard guard(depth_, peek().position);
  if (at_arrow()) return arrow();
  const Token& start = peek();
  Node* left = binary(1);
  if (at("?")) {
    Node* node = make(Syntax::conditional, next());
    node->children = {left, assignment()};
    expect(":");
    node->children.push_back(assignment());
    return node;
  }
  if (peek().kind != TokenKind::symbol || !peek().text.ends_with('=')) return left;
  const std::string_view symbol = next().text;
  Node* node = make(Syntax::assignment, start, {left, assignment()});
  node->text = symbol.substr(0, symbol.size() - 1);
  return node;
}

Node* Parser::binary(int least_precedence) {
  const DepthGuard guard(depth_, peek().position);
  const bool signed_start = is_unary(peek().text);
  Node* left = unary();
  if (signed_start && at("**")) {
    throw Problem(peek().position, "JavaScript does not allow a sign before the base of `**`",
                  "write (-a) ** b or -(a ** b)");
  }
  for (int precedence = 0; (precedence = precedence_of(peek().text)) >= least_precedence;) {
    Node* node = make(precedence <= kLastLogical ? Syntax::logical : Syntax::binary, next());
    node->children = {left, binary(precedence == kPower ? precedence : precedence + 1)};
    left = node;
  }
  return left;
}

Node* Parser::unary() {
  if (is_unary(peek().text) || at("++") || at("--")) {
    const DepthGuard guard(depth_, peek().position);
    const Token& token = next();
    return make(is_unary(token.text) ? Syntax::unary : Syntax::prefix, token, {unary()});
  }
  Node* operand = suffixed(primary(), true);
  return (at("++") || at("--")) && !peek().starts_line ? make(Syntax::postfix, next(), {operand}) : operand;
}

Node* Parser::suffixed(Node* operand, bool calls) {
  const Token* first_optional = nullptr;
  while (true) {
    if (at("?") && at(".", 1)) {
      if (first_optional == nullptr) first_optional = &peek();
      operand = make(Syntax::optional, next(), {operand});
      if (at("[", 1) || at("(", 1)) next();
    } else if (accept(".")) {
      if (peek().kind != TokenKind::word) expected("a name");
      operand = make(Syntax::member, next(), {operand});
    } else if (at("[")) {
      const Token& bracket = next();
      operand = make(Syntax::index, bracket, {operand, expression()});
      expect("]");
    } else if (calls && at("(")) {
      operand = call(operand);
    } else {
      return first_optional != nullptr ? make(Syntax::chain, *first_optional, {operand}) : operand;
    }
  }
}

Node* Parser::call(Node* callee) {
  Node* node = make(Syntax::call, next(), {callee});
  node->position = callee->position;
  const int logs = callee->syntax == Syntax::member && (*callee)[0].text == "console" ? 1 : 0;
  open_logs_ += logs;
  list(*node, ")");
  open_logs_ -= logs;
  return node;
}

Node* Parser::primary() {
  const Token& start = peek();
  if (start.kind == TokenKind::number) return make(Syntax::number, next());
  if (start.kind == TokenKind::string && start.text[0] != '}' && (open_logs_ > 0 || module_.gpu_js)) return string();
  if (at_name()) return make(Syntax::name, next());
  if (at("this")) return make(Syntax::this_, next());
  if (at("function")) return function();
  if (at("(")) return condition();
  if (at("{")) return object();
  if (at("true") || at("false")) {
    Node* node = make(Syntax::boolean, next());
    node->number = start.text == "true" ? 1 : 0;
    return node;
  }
  if (accept("[")) {
    Node* node = make(Syntax::array, start);
    list(*node, "]");
    return node;
  }
  if (!accept("new")) expected("an expression");
  const DepthGuard guard(depth_, start.position);
  Node* node = make(Syntax::call, start, {suffixed(primary(), false)});
  if (accept("(")) list(*node, ")");
  return node;
}

Node* Parser::string() {
  const Token& start = peek();
  Node* part = make(Syntax::string, next());
  if (!part->text.ends_with('{')) return part;
  Node* whole = make(Syntax::template_, start, {part});
  while (part->text.ends_with('{')) {
    whole->children.push_back(expression());
    if (peek().kind != TokenKind::string || peek().text[0] != '}') expected("`}`");
    part = whole->children.emplace_back(make(Syntax::string, next()));
  }
  return whole;
}

Node* Parser::object() {
  Node* node = make(Syntax::object, next());
  for (bool more = true; more && peek().kind == TokenKind::word; more = accept(",")) {
    const Token& key = peek();
    if (at(":", 1)) next_ += 2;
    node->children.push_back(make(Syntax::property, key, {assignment()}));
  }
  if (!accept("}"))
    throw Problem(node->position, "a kernel cannot use an object", "use an array, or separate variables");
  return node;
}

void Parser::list(Node& owner, std::string_view closer) {
  while (!at(closer)) {
    const Token& start = peek();
    if (owner.syntax == Syntax::array && at(",")) {
      owner.children.push_back(nullptr);
    } else {
      owner.children.push_back(accept("...") ? make(Syntax::spread, start, {assignment()}) : assignment());
    }
    if (!accept(",")) break;
  }
  expect(closer);
}

}  // namespace polykern::ir::js
