// Random choices that are the same for one seed on every machine.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

namespace polykern::programs {

/// C++ leaves open the order of a call's arguments, so an expression may throw the dice only once.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_(seed) {}

  /// Both ends are included.
  int between(int low, int high) { return low + static_cast<int>(next() % static_cast<std::uint64_t>(high - low + 1)); }
  std::size_t below(std::size_t count) { return next() % count; }
  bool percent(int chance) { return between(0, 99) < chance; }

  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  template <typename T>
  T pick(const std::vector<T>& choices) {
    return choices[below(choices.size())];
  }

 private:
  // SplitMix64.
  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30U) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27U) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31U;
  }

  std::uint64_t state_;
};

}  // namespace polykern::programs
