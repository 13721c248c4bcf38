// The two ways to spell a program: in plain C++, and in a kernel. What C++ leaves undefined, `Plain` defines as
// docs/lambdas.md does.
#pragma once

#include <polykern/lambda.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>

#include "tests/core/lambda/random/program.hpp"

namespace polykern::test {

using Body = std::function<void()>;

struct Plain {
  template <typename T>
  using Value = T;
  template <typename T>
  using Var = T;
  using Array = std::array<int, kElements>;
  using Result = std::array<std::uint64_t, kVariables + kElements>;
  struct Break {};
  struct Continue {};

  template <typename T, typename From>
  static T cast(From x) {
    if constexpr (std::floating_point<From> && std::integral<T> && !std::same_as<T, bool>) {
      using Limits = std::numeric_limits<T>;
      if (std::isnan(x)) return 0;
      if (x <= Limits::min() || x >= Limits::max()) return x < 1 ? Limits::min() : Limits::max();
    }
    return static_cast<T>(x);
  }
  template <typename T>
  static T bits(auto x) {
    return std::bit_cast<T>(x);
  }

  static auto divide(auto a, auto b) {
    using T = decltype(a / b);
    return b == 0 || (std::is_signed_v<T> && T(b) == T(-1)) ? a * b : a / b;
  }
  static auto remainder(auto a, auto b) { return b == 0 ? 0 : a - (divide(a, b) * b); }
  static auto shift_left(auto a, auto b) { return a << (b & ((8 * sizeof(+a)) - 1)); }
  static auto shift_right(auto a, auto b) { return a >> (b & ((8 * sizeof(+a)) - 1)); }
  static auto least(auto a, auto b) { return b < a ? +b : +a; }
  static auto choose(bool condition, auto a, auto b) { return condition ? a : b; }

  /// `nowhere` takes a write out of range.
  static int& at(Array& array, auto index) {
    static int nowhere = 0;
    nowhere = 0;
    return static_cast<std::uint64_t>(index) < kElements ? array.at(index) : nowhere;
  }

  static void branch(bool condition, const Body& if_true, const Body& if_false) { condition ? if_true() : if_false(); }
  static void chain(bool first, const Body& if_first, const std::function<bool()>& second, const Body& if_second) {
    if (first) {
      if_first();
    } else if (second()) {
      if_second();
    }
  }
  static void count(std::int64_t begin, std::int64_t end, int step, const std::function<void(std::int64_t)>& body) {
    for (std::int64_t counter = begin; step > 0 ? counter < end : counter > end; counter += step) {
      try {
        body(counter);
      } catch (const Break&) {
        return;
      } catch (const Continue&) {
        continue;
      }
    }
  }
  static void leave_loop() { throw Break(); }
  static void leave_iteration() { throw Continue(); }
  static void leave(const Result& result) { throw Result(result); }
};

struct Traced {
  template <typename T>
  using Value = polykern::Value<T>;
  template <typename T>
  using Var = polykern::Var<T>;
  using Array = polykern::Array<int, kElements>;
  using Result = polykern::Array<std::uint64_t, kVariables + kElements>;

  /// A `Float` that came from a `double` of the host's is rounded by a variable.
  template <typename T>
  static Value<T> cast(const auto& x) {
    return Var<T>(Value<T>(x));
  }
  template <typename T>
  static Value<T> bits(const auto& x) {
    return bit_cast<T>(x);
  }

  static auto divide(const auto& a, const auto& b) { return a / b; }
  static auto remainder(const auto& a, const auto& b) { return a % b; }
  static auto shift_left(const auto& a, const auto& b) { return a << b; }
  static auto shift_right(const auto& a, const auto& b) { return a >> b; }
  static auto least(const auto& a, const auto& b) { return polykern::min(a, b); }
  static auto choose(const Bool& condition, const auto& a, const auto& b) { return polykern::select(condition, a, b); }
  static Var<int>& at(Array& array, const auto& index) { return array[index]; }

  static void branch(const Bool& condition, const Body& if_true, const Body& if_false) {
    if_(condition, if_true).else_(if_false);
  }
  static void chain(const Bool& first, const Body& if_first, const std::function<Bool()>& second,
                    const Body& if_second) {
    if_(first, if_first).else_if_(second(), if_second);
  }
  static void count(const auto& begin, const auto& end, const auto& step, const std::function<void(Long)>& body) {
    for_(begin, end, step, body);
  }
  static void leave_loop() { break_(); }
  static void leave_iteration() { continue_(); }
  static void leave(const Result& result) { return_(result); }
};

}  // namespace polykern::test
