// Parses the JavaScript that a kernel may contain, and refuses the rest by name.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "ir/js/syntax/lexer.hpp"
#include "ir/js/syntax/tree.hpp"

namespace polykern::ir::js {

/// Throws `Problem`. parser.cpp has the tokens and functions, beside parse_statement.cpp and parse_expression.cpp.
class Parser {
 public:
  /// Reads `module.texts[source]`, or its first `length` bytes, and keeps its nodes in the module.
  Parser(Module& module, std::uint32_t source, std::size_t length = std::string_view::npos);

  /// The whole text as one function, in any of the ways that a program or a file may hold one.
  Node* whole_function();

  struct Names {
    std::string_view name{};
    std::string_view own{};  ///< It differs in `const name = function own`.
  };
  /// What the function is called, even if its body has a mistake. Empty if it has no name.
  Names function_names();

 private:
  [[nodiscard]] const Token& peek(std::size_t ahead = 0) const;
  [[nodiscard]] bool at(std::string_view text, std::size_t ahead = 0) const { return peek(ahead).text == text; }
  [[nodiscard]] bool at_name() const;
  const Token& next();
  bool accept(std::string_view text);
  void expect(std::string_view text);
  /// If the next token begins a part of JavaScript that kernels lack, the problem names that instead.
  [[noreturn]] void expected(std::string_view what) const;
  std::string_view name();
  Node* make(Syntax syntax, const Token& token, std::vector<Node*> children = {});

  bool accept_export();
  /// Reads what may stand before the function and its parentheses, and gives the name that this declares.
  std::string_view preamble();
  Node* function();
  [[nodiscard]] bool at_arrow() const;
  Node* arrow();
  Node* function_rest(Node* function);

  Node* statement();
  Node* simple_statement();
  Node* block();
  Node* declaration();
  Node* for_statement();
  Node* switch_statement();
  Node* jump();
  Node* condition();
  [[nodiscard]] bool at_declaration() const { return at("var") || at("let") || at("const"); }
  [[nodiscard]] bool at_statement_end() const;

  Node* expression();
  Node* assignment();
  Node* binary(int least_precedence);
  Node* unary();
  Node* suffixed(Node* operand, bool calls);
  Node* call(Node* callee);
  Node* primary();
  Node* object();
  Node* string();
  /// Appends the entries of a comma-separated list, up to and past `closer`.
  void list(Node& owner, std::string_view closer);

  Module& module_;
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  int depth_ = 0;
  int open_logs_ = 0;  ///< The calls of `console.log` around the next token.
};

}  // namespace polykern::ir::js
