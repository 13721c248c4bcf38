// Results and reports as JSON text.
#pragma once

#include <polykern/tensor.hpp>

#include <string>
#include <string_view>

namespace polykern::tools {

/// Nested arrays on one line. NaN and the infinities are strings.
std::string encode_json(const Tensor& tensor);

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
