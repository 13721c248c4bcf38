#include "ir/js/syntax/parser.hpp"
#include "ir/js/syntax/problem.hpp"

namespace polykern::ir::js {

Node* Parser::statement() {
  const DepthGuard guard(depth_, peek().position);
  const Token& start = peek();
  if (at("{")) return block();
  if (at("for")) return for_statement();
  if (at("switch")) return switch_statement();
  if (at("function")) {
    Node* declared = function();
    if (declared->text.empty()) throw Problem(start.position, "this function needs a name");
    return declared;
  }
  if (accept("if")) {
    Node* node = make(Syntax::if_, start, {condition(), statement()});
    node->children.push_back(accept("else") ? statement() : nullptr);
    return node;
  }
  if (accept("while")) return make(Syntax::for_, start, {nullptr, condition(), nullptr, statement()});
  if (accept("do")) {
    Node* node = make(Syntax::do_while, start, {statement()});
    expect("while");
    node->children.push_back(condition());
    accept(";");
    return node;
  }
  if (at_name() && at(":", 1)) {
    next_ += 2;
    return make(Syntax::labeled, start, {statement()});
  }
  Node* node = simple_statement();
  if (!at_statement_end()) expected("`;`");
  accept(";");
  return node;
}

Node* Parser::simple_statement() {
  const Token& start = peek();
  if (at_declaration()) return declaration();
  if (at("break") || at("continue")) return jump();
  if (accept("return")) return make(Syntax::return_, start, {at_statement_end() ? nullptr : expression()});
  const bool directive = start.kind == TokenKind::string && start.text.substr(1).starts_with("use ");
  if (directive) next();
  if (directive || at(";") || accept("debugger")) return make(Syntax::block, start);
  return make(Syntax::expression, start, {expression()});
}

Node* Parser::block() {
  Node* node = make(Syntax::block, peek());
  expect("{");
  while (!at("}") && peek().kind != TokenKind::end) node->children.push_back(statement());
  expect("}");
  return node;
}

Node* Parser::declaration() {
  Node* node = make(Syntax::declaration, next());
  for (bool more = true; more; more = accept(",")) {
    if (!at_name() && !at("[") && !at("{")) expected("a name");
    Node* declarator = make(Syntax::declarator, peek());
    declarator->children = {primary(), accept("=") ? assignment() : nullptr};
    const bool needs_value = node->text == "const" || (*declarator)[0].syntax != Syntax::name;
    if (needs_value && declarator->children[1] == nullptr && !at("of")) expected("`=` and a value");
    node->children.push_back(declarator);
  }
  return node;
}

Node* Parser::for_statement() {
  const Token& start = next();
  expect("(");
  Node* first = nullptr;
  if (!at(";")) first = at_declaration() ? declaration() : expression();
  if (at("of") && first != nullptr) {
    if (first->syntax == Syntax::declaration && (first->children.size() > 1 || (*first)[0].children[1] != nullptr))
      expected("`;`");
    next();
    Node* array = assignment();
    expect(")");
    return make(Syntax::for_of, start, {first, array, statement()});
  }
  if (first != nullptr && first->syntax != Syntax::declaration) first = make(Syntax::expression, start, {first});
  Node* node = make(Syntax::for_, start, {first});
  expect(";");
  node->children.push_back(at(";") ? nullptr : expression());
  expect(";");
  node->children.push_back(at(")") ? nullptr : expression());
  expect(")");
  node->children.push_back(statement());
  return node;
}

Node* Parser::switch_statement() {
  Node* node = make(Syntax::switch_, next());
  node->children.push_back(condition());
  expect("{");
  for (bool has_default = false; !accept("}");) {
    if (!at("case") && (!at("default") || has_default)) expected("`case` or `}`");
    has_default = has_default || at("default");
    Node* entry = make(Syntax::case_, next());
    entry->children.push_back(entry->text == "case" ? expression() : nullptr);
    expect(":");
    while (!at("case") && !at("default") && !at("}") && peek().kind != TokenKind::end)
      entry->children.push_back(statement());
    node->children.push_back(entry);
  }
  return node;
}

Node* Parser::jump() {
  Node* node = make(at("break") ? Syntax::break_ : Syntax::continue_, peek());
  next();
  node->text = at_statement_end() ? std::string_view() : name();
  return node;
}

Node* Parser::condition() {
  expect("(");
  Node* node = expression();
  expect(")");
  return node;
}

bool Parser::at_statement_end() const {
  return at(";") || at("}") || peek().starts_line || peek().kind == TokenKind::end;
}

}  // namespace polykern::ir::js
