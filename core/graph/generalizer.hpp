// Decides which of a pipeline's sizes and whole numbers are compiled in. As with a kernel, the first few sets of them
// get code of their own, and after that the ones that have varied are given at launch.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <vector>

#include "core/kernel/variants.hpp"

namespace polykern::core {

class Generalizer {
 public:
  /// Takes the numbers of a recording, in the order in which it met them, and says which are not to be compiled in.
  std::vector<bool> varying(const std::vector<std::int64_t>& numbers) {
    History& history = histories_[numbers.size()];
    history.varied.resize(numbers.size());
    if (std::ranges::count(history.exact, numbers) > 0) return std::vector<bool>(numbers.size());
    for (std::size_t index = 0; index < numbers.size() && !history.exact.empty(); ++index) {
      if (numbers[index] != history.exact.front()[index]) history.varied[index] = true;
    }
    if (history.exact.size() == Variants::kExactShapes) return history.varied;
    history.exact.push_back(numbers);
    return std::vector<bool>(numbers.size());
  }

 private:
  struct History {
    std::vector<std::vector<std::int64_t>> exact;
    std::vector<bool> varied;
  };

  std::map<std::size_t, History> histories_;  ///< Recordings with as many numbers are taken to make the same calls.
};

}  // namespace polykern::core
