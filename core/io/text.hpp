// Bytes as text.
#pragma once

#include <polykern/detail/api.hpp>

#include <string>
#include <string_view>

namespace polykern::formats {

/// UTF-8 without a byte order mark, from the encoding that such a mark names. Other bytes stay as they are.
POLYKERN_API std::string decode_text(std::string bytes);

/// With A to Z in lower case, whatever the locale.
POLYKERN_API std::string in_lower_case(std::string_view text);

/// Of any script, in UTF-8.
bool has_letter(std::string_view text);

}  // namespace polykern::formats
