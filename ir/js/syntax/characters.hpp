// JavaScript's classes of characters, in UTF-8.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace polykern::ir::js {

/// The bytes of the first character of a text that is not empty. CRLF counts as one.
inline std::string_view first_character(std::string_view text) {
  if (text.starts_with("\r\n")) return text.substr(0, 2);
  std::size_t size = 1;
  const auto byte = [&](std::size_t index) { return static_cast<unsigned char>(text[index]); };
  while (byte(0) >= 0xC0U && size < text.size() && (byte(size) & 0xC0U) == 0x80U) ++size;
  return text.substr(0, size);
}

inline bool is_line_break(std::string_view character) {
  return character[0] == '\n' || character[0] == '\r' || character == "\u2028" || character == "\u2029";
}

inline bool is_space(std::string_view character) {
  constexpr std::array<std::string_view, 10> kSpaces{" ",      "\t",     "\v",     "\f",     "\u00A0",
                                                     "\u1680", "\u202F", "\u205F", "\u3000", "\uFEFF"};
  return std::ranges::find(kSpaces, character) != kSpaces.end() || (character >= "\u2000" && character <= "\u200A");
}

inline bool is_digit(char character) { return character >= '0' && character <= '9'; }

/// Any character beyond ASCII that is not a space counts as a letter.
inline bool is_name_part(std::string_view character) {
  const char first = character[0];
  if (static_cast<unsigned char>(first) >= 0x80U) return !is_space(character) && !is_line_break(character);
  return is_digit(first) || (first >= 'a' && first <= 'z') || (first >= 'A' && first <= 'Z') || first == '$' ||
         first == '_';
}

}  // namespace polykern::ir::js
