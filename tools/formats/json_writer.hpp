// Reports as JSON text. The JSON library is slow to compile, so only the folders that also read JSON include all of it.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <polykern/device.hpp>

#include <string>

namespace polykern::tools {

/// An object's members keep their order.
using Report = nlohmann::ordered_json;

/// On one line, with a space after each colon and comma. Bytes that are not UTF-8, as a driver's name may have, are
/// replaced.
std::string json_text(const Report& report);

/// In quotes, with escapes.
std::string json_string(const std::string& text);

/// What `polykern info --json` prints.
std::string info_as_json(const Info& info);

}  // namespace polykern::tools
