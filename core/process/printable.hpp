// Makes the user's text safe to show.
#pragma once

#include <string>
#include <string_view>

namespace polykern::core {

/// One line of valid UTF-8. Control characters and those in `special` are escaped as in JSON, and each byte that is no
/// UTF-8 becomes U+FFFD.
std::string printable(std::string_view text, std::string_view special = {});

}  // namespace polykern::core
