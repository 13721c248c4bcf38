#include "core/io/text.hpp"

#include <unicode/uchar.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <cstdint>

#include "core/io/errors.hpp"

namespace polykern::formats {

std::string decode_text(std::string bytes) {
  const auto size = static_cast<std::int32_t>(std::min<std::size_t>(bytes.size(), INT32_MAX));
  std::int32_t mark = 0;
  UErrorCode status = U_ZERO_ERROR;
  const char* const encoding = ucnv_detectUnicodeSignature(bytes.data(), size, &mark, &status);
  if (encoding == nullptr) return bytes;
  if (size == INT32_MAX) refuse("a text with a byte order mark may have 2 GiB at most; save it as plain UTF-8");
  std::string text;
  icu::UnicodeString(bytes.data() + mark, size - mark, encoding).toUTF8String(text);
  return text;
}

std::string in_lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

bool has_letter(std::string_view text) {
  const icu::UnicodeString units = icu::UnicodeString::fromUTF8(text);
  for (std::int32_t index = 0; index < units.length(); ++index) {
    if (u_isalpha(units.char32At(index)) != 0) return true;
  }
  return false;
}

}  // namespace polykern::formats
