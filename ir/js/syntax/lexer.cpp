#include "ir/js/syntax/lexer.hpp"

#include <algorithm>
#include <charconv>
#include <limits>
#include <string>
#include <utility>

#include "ir/js/syntax/characters.hpp"
#include "ir/js/syntax/problem.hpp"

namespace polykern::ir::js {
namespace {

/// More than any kernel within the limit on size has, and few enough to parse in a fraction of a second.
constexpr std::size_t kMaxTokens = 1'000'000;

/// Longest first.
constexpr auto kSymbols = std::to_array<std::string_view>(
    {">>>=", "===", "!==", "**=", "<<=", ">>=", ">>>", "&&=", "||=", "?\?=", "...", "=>", "==", "!=",
     "<=",   ">=",  "&&",  "||",  "??",  "++",  "--",  "+=",  "-=",  "*=",   "/=",  "%=", "&=", "|=",
     "^=",   "<<",  ">>",  "**",  "{",   "}",   "(",   ")",   "[",   "]",    ";",   ",",  "<",  ">",
     "+",    "-",   "*",   "/",   "%",   "&",   "|",   "^",   "!",   "~",    "?",   ":",  "=",  "."});

int radix_of(std::string_view literal) {
  if (literal.size() < 2 || literal[0] != '0') return 10;
  switch (literal[1] | 0x20) {
    case 'x': return 16;
    case 'o': return 8;
    case 'b': return 2;
    default: return 10;
  }
}

double value_of(const Token& token) {
  std::string digits(token.text);
  std::erase(digits, '_');
  const int radix = radix_of(digits);
  if (radix == 10 && digits.size() > 1 && digits[0] == '0' && is_digit(digits[1])) {
    throw Problem(token.position, backquoted(token.text) + " may be read as octal", "drop the leading 0, or write 0o");
  }
  const char* end = digits.data() + digits.size();
  double real = 0;
  std::uint64_t whole = 0;
  const auto [stop, error] =
      radix == 10 ? std::from_chars(digits.data(), end, real) : std::from_chars(digits.data() + 2, end, whole, radix);
  if (stop != end || error == std::errc::invalid_argument || (radix != 10 && error != std::errc{})) {
    throw Problem(token.position, backquoted(token.text) + " is not a number that a kernel can hold");
  }
  if (error == std::errc::result_out_of_range) {
    const bool tiny = digits.find('-') != std::string::npos || digits[0] == '0' || digits[0] == '.';
    return tiny ? 0 : std::numeric_limits<double>::infinity();
  }
  return radix == 10 ? real : static_cast<double>(whole);
}

class Lexer {
 public:
  Lexer(std::string_view text, std::uint32_t source) : rest_(text), position_{source, 1, 1} {}

  std::vector<Token> run() {
    std::vector<Token> tokens;
    std::vector<std::size_t> open;
    while (tokens.empty() || tokens.back().kind != TokenKind::end) {
      skip_blanks();
      if (tokens.size() == kMaxTokens) {
        throw Problem(position_, "the text is longer than " + std::to_string(kMaxTokens) + " tokens",
                      "pass tables as constants");
      }
      const std::string_view start = rest_;
      Token token{.position = position_, .starts_line = std::exchange(passed_line_break_, false)};
      token.kind = scan();
      token.text = start.substr(0, start.size() - rest_.size());
      if (token.kind == TokenKind::number) token.number = value_of(token);
      if (token.text == "(") open.push_back(tokens.size());
      if (token.text == ")" && !open.empty()) {
        tokens[open.back()].closer = tokens.size();
        open.pop_back();
      }
      tokens.push_back(token);
    }
    return tokens;
  }

 private:
  [[nodiscard]] std::string_view peek() const { return first_character(rest_); }
  [[nodiscard]] bool at_digit(std::size_t offset) const { return offset < rest_.size() && is_digit(rest_[offset]); }

  void advance(std::size_t characters = 1) {
    for (; characters > 0 && !rest_.empty(); --characters) {
      if (is_line_break(peek())) {
        position_ = {position_.source, position_.line + 1, 1};
        passed_line_break_ = true;
      } else {
        ++position_.column;
      }
      rest_.remove_prefix(peek().size());
    }
  }

  void skip_blanks() {
    while (!rest_.empty()) {
      if (rest_.starts_with("//") || (rest_.starts_with("#!") && position_.line == 1 && position_.column == 1)) {
        while (!rest_.empty() && !is_line_break(peek())) advance();
      } else if (rest_.starts_with("/*")) {
        if (rest_.find("*/", 2) == std::string_view::npos) throw Problem(position_, "this comment has no closing `*/`");
        for (advance(2); !rest_.starts_with("*/");) advance();
        advance(2);
      } else if (is_space(peek()) || is_line_break(peek())) {
        advance();
      } else {
        return;
      }
    }
  }

  TokenKind scan() {
    if (rest_.empty()) return TokenKind::end;
    if (at_digit(0) || (rest_[0] == '.' && at_digit(1))) return scan_number();
    if (rest_[0] == '"' || rest_[0] == '\'' || rest_[0] == '`') return scan_string(rest_[0]);
    if (!open_braces_.empty() && rest_[0] == '{') ++open_braces_.back();
    if (!open_braces_.empty() && rest_[0] == '}' && open_braces_.back()-- == 0) {
      open_braces_.pop_back();
      return scan_string('`');
    }
    if (is_name_part(peek())) {
      while (!rest_.empty() && is_name_part(peek())) advance();
      return TokenKind::word;
    }
    const auto* symbol = std::ranges::find_if(kSymbols, [&](std::string_view text) { return rest_.starts_with(text); });
    if (symbol == kSymbols.end()) {
      if (rest_[0] >= ' ') throw Problem(position_, "the character " + backquoted(peek()) + " has no meaning here");
      throw Problem(position_, "the text holds a control character", "save the kernel as UTF-8 text");
    }
    advance(symbol->size());
    return TokenKind::symbol;
  }

  /// Takes letters too, so that `12px` is one wrong number.
  TokenKind scan_number() {
    const bool decimal = radix_of(rest_) == 10;
    for (bool may_have_point = decimal; !rest_.empty();) {
      const bool exponent = decimal && (rest_[0] | 0x20) == 'e';
      if (!is_name_part(peek()) && (rest_[0] != '.' || !may_have_point)) break;
      may_have_point = may_have_point && !exponent && rest_[0] != '.';
      advance();
      if (exponent && (rest_.starts_with('+') || rest_.starts_with('-'))) advance();
    }
    return TokenKind::number;
  }

  TokenKind scan_string(char quote) {
    const Position start = position_;
    for (advance(); !rest_.starts_with(quote); advance(rest_[0] == '\\' ? 2 : 1)) {
      if (rest_.empty()) throw Problem(start, "this string has no end", "a kernel uses strings only in `console.log`");
      if (quote == '`' && rest_.starts_with("${")) {
        open_braces_.push_back(0);
        advance();
        break;
      }
    }
    advance();
    return TokenKind::string;
  }

  std::string_view rest_;
  Position position_;
  bool passed_line_break_ = false;
  std::vector<int> open_braces_;  ///< Within each `${` that is open.
};

void append_utf8(std::string& text, std::uint32_t code) {
  const unsigned more = code < 0x80 ? 0 : 1 + (code >= 0x800 ? 1U : 0U) + (code >= 0x10000 ? 1U : 0U);
  text += static_cast<char>((more > 0 ? 0xFF80U >> more : 0) | (code >> (6 * more)));
  for (unsigned left = more; left-- > 0;) text += static_cast<char>(0x80U | ((code >> (6 * left)) & 0x3FU));
}

/// Appends what follows a backslash, and takes that off `rest`.
void append_escaped(std::string& text, std::string_view& rest) {
  constexpr std::string_view kLetters = "bfnrtv0";
  constexpr std::array kMeanings{'\b', '\f', '\n', '\r', '\t', '\v', '\0'};
  const std::string_view first = first_character(rest);
  rest.remove_prefix(first.size());
  if (first == "x" || first == "u") {
    const bool braced = rest.starts_with('{');
    const std::size_t size = first == "x" ? 2 : 4;
    const std::string_view digits = braced ? rest.substr(1, rest.find('}') - 1) : rest.substr(0, size);
    std::uint32_t code = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), code, 16);
    append_utf8(text, code);
    rest.remove_prefix(std::min(digits.size() + (braced ? 2 : 0), rest.size()));
  } else if (const std::size_t letter = kLetters.find(first); letter != std::string_view::npos) {
    text += kMeanings.at(letter);
  } else if (!is_line_break(first)) {
    text += first;
  }
}

}  // namespace

std::vector<Token> tokenize(std::string_view text, std::uint32_t source) { return Lexer(text, source).run(); }

std::string characters_of(std::string_view token) {
  std::string text;
  for (std::string_view rest = token.substr(1, token.size() - (token.ends_with('{') ? 3 : 2)); !rest.empty();) {
    const char first = rest[0];
    rest.remove_prefix(1);
    if (first == '\\' && !rest.empty()) {
      append_escaped(text, rest);
    } else {
      text += first;
    }
  }
  return text;
}

}  // namespace polykern::ir::js
