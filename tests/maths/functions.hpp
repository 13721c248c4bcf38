// The `Math` functions, each with its value by the C library in double, and what the language promises of it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace polykern::test {

enum class Promise : std::uint8_t {
  exact,
  close,     ///< Within the language's bound, as a share of max(1, |result|).
  periodic,  ///< The same, and tried beside the multiples of pi/2.
  two_ulp,
};

struct MathFunction {
  /// An expression of `a`, and perhaps `b`.
  std::string text;
  double (*value)(double a, double b);
  Promise promise = Promise::close;
  /// Where most of its life is spent: half of the arguments lie within this of 0.
  double reach = 10;
  /// Whether this result must be exact, if the type can hold it.
  bool (*is_exact)(double a, double b, double result) = nullptr;
};

const std::vector<MathFunction>& math_functions();

}  // namespace polykern::test
