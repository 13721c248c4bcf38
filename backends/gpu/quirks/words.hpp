// The lists of names that drivers give and that options take.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

namespace polykern::gpu {

/// The parts of a text that lie between any of the separators. None is empty.
inline std::vector<std::string_view> words_of(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> words;
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find_first_of(separators));
    if (!word.empty()) words.push_back(word);
    text.remove_prefix(std::min(word.size() + 1, text.size()));
  }
  return words;
}

}  // namespace polykern::gpu
