// Results and reports as JSON text.
#pragma once

#include <string>
#include <string_view>

#include "core/io/json.hpp"

namespace polykern::tools {

using formats::encode_json;

/// In quotes, with escapes.
std::string json_string(std::string_view text);

/// An array of the JSON texts that `write` gives for the items.
template <typename Items, typename Write>
std::string json_array(const Items& items, const Write& write) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : ", ") + write(item);
  return '[' + text + ']';
}

}  // namespace polykern::tools
