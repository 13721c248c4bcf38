#include "ir/js/syntax/parser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "ir/js/syntax/problem.hpp"

namespace polykern::ir::js {
namespace {

constexpr auto kKeywords = std::to_array<std::string_view>(
    {"break", "case", "const", "continue", "debugger", "default", "do",   "else", "false", "for",  "function",
     "if",    "let",  "new",   "return",   "switch",   "this",    "true", "var",  "void",  "while"});

struct UnsupportedWord {
  std::string_view word;
  std::string_view hint;
};

constexpr auto kUnsupported = std::to_array<UnsupportedWord>({
    {"null", "a kernel has no objects; use a number such as -1 or NaN"},
    {"typeof", "it gives a string; compare with `undefined` to test for a missing value"},
    {"in", "use `for...of`, or count up to `.length`"},
    {"instanceof", "a kernel has no objects"},
    {"delete", "assign 0 instead"},
    {"class", "a kernel has no objects; use functions and arrays"},
    {"super", "a kernel has no objects"},
    {"with", "a kernel has no objects"},
    {"throw", "return a marker such as NaN instead"},
    {"try", "nothing in a kernel throws"},
    {"catch", "nothing in a kernel throws"},
    {"finally", "nothing in a kernel throws"},
    {"import", "give helpers in the `functions` setting"},
    {"export", "give helpers in the `functions` setting"},
});

}  // namespace

Parser::Parser(Module& module, std::uint32_t source, std::size_t length)
    : module_(module), tokens_(tokenize(std::string_view(module.texts[source].content).substr(0, length), source)) {}

bool Parser::accept_export() {
  if (accept("export")) return accept("default");
  const bool assigns = at("module") && at(".", 1) && at("exports", 2) && at("=", 3);
  if (assigns) next_ += 4;
  return assigns;
}

std::string_view Parser::preamble() {
  while (peek().kind == TokenKind::string || at(";")) next();
  if (accept_export() || !at_declaration()) return {};
  next();
  const std::string_view declared = name();
  expect("=");
  return declared;
}

Parser::Names Parser::function_names() {
  next_ = 0;
  const std::string_view declared = preamble();
  while (!at_arrow() && at("(")) next();
  accept("function");
  const std::string_view own = at_name() && at("(", 1) ? peek().text : std::string_view();
  return {declared.empty() ? own : declared, own};
}

Node* Parser::whole_function() {
  const std::string_view given_name = preamble();
  std::size_t parentheses = 0;
  while (!at_arrow() && accept("(")) ++parentheses;

  Node* whole = nullptr;
  if (at("function")) {
    whole = function();
  } else if (at_arrow()) {
    whole = arrow();
  } else if (at_name() && at("(", 1) && tokens_[peek(1).closer + 1].text == "{") {
    whole = function_rest(make(Syntax::function, next()));
  } else {
    throw Problem(peek().position, "expected a function", "write it as in `function (a) { return a[this.thread.x]; }`");
  }
  for (; parentheses > 0; --parentheses) expect(")");
  if (!given_name.empty()) whole->text = given_name;
  while (at(";")) next();
  // A module may end by exporting the function that it has named.
  const auto after = next_;
  if (!accept_export() || whole->text.empty() || !accept(whole->text)) next_ = after;
  while (at(";")) next();
  if (peek().kind != TokenKind::end) {
    throw Problem(peek().position, backquoted(peek().text) + " follows the end of the function",
                  "a text holds one function: put helpers inside it, or in the `functions` setting");
  }
  return whole;
}

const Token& Parser::peek(std::size_t ahead) const { return tokens_[std::min(next_ + ahead, tokens_.size() - 1)]; }

bool Parser::at_name() const {
  const std::string_view word = peek().text;
  return peek().kind == TokenKind::word && std::ranges::find(kKeywords, word) == kKeywords.end() &&
         std::ranges::find(kUnsupported, word, &UnsupportedWord::word) == kUnsupported.end();
}

const Token& Parser::next() {
  const Token& token = peek();
  if (token.kind != TokenKind::end) ++next_;
  return token;
}

bool Parser::accept(std::string_view text) {
  if (!at(text)) return false;
  next();
  return true;
}

void Parser::expect(std::string_view text) {
  if (!accept(text)) expected(backquoted(text));
}

void Parser::expected(std::string_view what) const {
  const Token& found = peek();
  if (found.kind == TokenKind::string)
    throw Problem(found.position, "a kernel cannot use a string", "stand a number in for each choice");
  const auto* unsupported = std::ranges::find(kUnsupported, found.text, &UnsupportedWord::word);
  if (unsupported != kUnsupported.end())
    throw Problem(found.position, "a kernel cannot use " + backquoted(found.text), std::string(unsupported->hint));

  const bool ended = found.kind == TokenKind::end;
  Position position = found.position;
  // What is missing belongs at the end of the line before.
  if ((found.starts_line || ended) && next_ > 0 && what != "an expression") {
    position = tokens_[next_ - 1].position;
    position.column += static_cast<std::uint32_t>(tokens_[next_ - 1].text.size());
  }
  throw Problem(position,
                fmt::format("expected {}, but found {}", what, ended ? "the end of the text" : backquoted(found.text)),
                "look for a missing or extra bracket, comma or operator here or just before");
}

std::string_view Parser::name() {
  if (!at_name()) expected("a name");
  return next().text;
}

Node* Parser::make(Syntax syntax, const Token& token, std::vector<Node*> children) {
  return &module_.nodes.emplace_back(Node{.syntax = syntax,
                                          .position = token.position,
                                          .text = token.text,
                                          .number = token.number,
                                          .children = std::move(children)});
}

Node* Parser::function() {
  Node* node = make(Syntax::function, next());
  node->text = at("(") ? std::string_view() : name();
  return function_rest(node);
}

Node* Parser::function_rest(Node* function) {
  expect("(");
  list(*function, ")");
  function->children.push_back(block());
  return function;
}

bool Parser::at_arrow() const {
  return at("(") ? peek().closer != 0 && tokens_[peek().closer + 1].text == "=>" : at_name() && at("=>", 1);
}

Node* Parser::arrow() {
  Node* node = make(Syntax::function, peek());
  node->text = {};
  if (accept("(")) {
    list(*node, ")");
  } else {
    node->children.push_back(make(Syntax::name, next()));
  }
  expect("=>");
  const Token& start = peek();
  node->children.push_back(at("{") ? block()
                                   : make(Syntax::block, start, {make(Syntax::return_, start, {assignment()})}));
  return node;
}

}  // namespace polykern::ir::js
