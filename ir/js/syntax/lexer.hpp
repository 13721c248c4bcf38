// Cuts JavaScript text into tokens.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ir/kernel.hpp"

namespace polykern::ir::js {

/// A template is a string from its start to its first `${`, then from each `}` to the next `${` or its end.
enum class TokenKind : std::uint8_t { word, number, string, symbol, end };

struct Token {
  TokenKind kind = TokenKind::end;
  std::string_view text{};
  double number = 0;
  Position position{};
  bool starts_line = false;
  std::size_t closer = 0;  ///< For `(`, the index of its `)`; 0 if it has none.
};

/// The tokens point into `text`, and the last is `TokenKind::end`. Throws `Problem`.
std::vector<Token> tokenize(std::string_view text, std::uint32_t source);

/// What the text of a string token stands for, in UTF-8.
std::string characters_of(std::string_view token);

}  // namespace polykern::ir::js
