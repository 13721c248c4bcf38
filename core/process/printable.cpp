#include "core/process/printable.hpp"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <cstdint>

namespace polykern::core {
namespace {

struct Character {
  std::uint32_t code = 0;
  std::size_t bytes = 0;  ///< 0 if the text does not start with UTF-8.
};

Character first_of(std::string_view text) {
  const auto byte = [&](std::size_t index) { return static_cast<std::uint8_t>(text[index]); };
  const auto bytes = static_cast<std::size_t>(std::countl_one(byte(0)));
  if (bytes == 0) return {byte(0), 1};
  if (bytes == 1 || bytes > 4 || bytes > text.size()) return {};
  std::uint32_t code = byte(0) & (0x7FU >> bytes);
  for (std::size_t index = 1; index < bytes; ++index) {
    if (std::countl_one(byte(index)) != 1) return {};
    code = (code << 6U) | (byte(index) & 0x3FU);
  }
  constexpr std::array<std::uint32_t, 5> kLeast{0, 0, 0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code < kLeast.at(bytes) || code > 0x10FFFF || is_surrogate ? Character{} : Character{code, bytes};
}

}  // namespace

std::string printable(std::string_view text, std::string_view special) {
  std::string shown;
  while (!text.empty()) {
    const auto [code, bytes] = first_of(text);
    if (bytes == 0) {
      shown += "\uFFFD";
    } else if (code < 0x20 || (code >= 0x7F && code < 0xA0)) {
      shown += fmt::format("\\u{:04x}", code);
    } else {
      if (special.find(text.front()) != std::string_view::npos) shown += '\\';
      shown += text.substr(0, bytes);
    }
    text.remove_prefix(bytes == 0 ? 1 : bytes);
  }
  return shown;
}

}  // namespace polykern::core
