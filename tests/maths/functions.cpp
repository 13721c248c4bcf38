#include "tests/maths/functions.hpp"

#include <bit>
#include <cmath>

namespace polykern::test {
namespace {

bool is_whole(double value) { return std::isfinite(value) && std::trunc(value) == value; }

/// C gives 1 where JavaScript gives NaN.
double power(double a, double b) { return std::isnan(b) || (std::abs(a) == 1 && std::isinf(b)) ? NAN : std::pow(a, b); }

/// Whether multiplying out loses nothing.
bool is_whole_power(double a, double b, double result) {
  if (!is_whole(b) || std::abs(b) > 1100) return false;
  double product = 1;
  for (int count = 0; count < std::abs(b); ++count) {
    if (std::fma(product, a, -product * a) != 0) return false;
    product *= a;
  }
  return b >= 0 || std::fma(product, result, -1) == 0;
}

double lesser(double a, double b) {
  if (std::isnan(a) || std::isnan(b)) return NAN;
  return a < b || (a == b && std::signbit(a)) ? a : b;
}

/// C sends halves away from zero, and JavaScript sends them up.
double rounded(double a, double /*b*/) { return a - std::trunc(a) == -0.5 ? std::ceil(a) : std::round(a); }

std::uint32_t low_bits(double a) {
  return std::isfinite(a) ? static_cast<std::uint32_t>(static_cast<std::int64_t>(std::fmod(a, 0x1p32))) : 0;
}

/// A constant exponent gets code of its own.
template <int kTenths>
MathFunction power_of() {
  static constexpr double kExponent = kTenths / 10.0;
  return {"Math.pow(a, " + std::to_string(kExponent).substr(0, kTenths < 0 ? 4 : 3) + ")",
          [](double a, double) { return power(a, kExponent); }, Promise::close, 100,
          [](double a, double, double result) { return is_whole_power(a, kExponent, result); }};
}

}  // namespace

const std::vector<MathFunction>& math_functions() {
  using enum Promise;
  static const std::vector<MathFunction> kFunctions{
      {"Math.abs(a)", [](double a, double) { return std::abs(a); }, exact},
      {"Math.sign(a)", [](double a, double) { return a == 0 || std::isnan(a) ? a : std::copysign(1, a); }, exact},
      {"Math.floor(a)", [](double a, double) { return std::floor(a); }, exact},
      {"Math.ceil(a)", [](double a, double) { return std::ceil(a); }, exact},
      {"Math.trunc(a)", [](double a, double) { return std::trunc(a); }, exact},
      {"Math.round(a)", rounded, exact, 1e7},
      {"Math.fround(a)", [](double a, double) -> double { return static_cast<float>(a); }, exact},
      {"Math.min(a, b)", lesser, exact},
      {"Math.max(a, b)", [](double a, double b) { return -lesser(-a, -b); }, exact},
      {"Math.clz32(a)", [](double a, double) -> double { return std::countl_zero(low_bits(a)); }, exact, 1e10},
      {"Math.imul(a, b) >> 8",
       [](double a, double b) { return std::floor(static_cast<std::int32_t>(low_bits(a) * low_bits(b)) / 256.0); },
       exact, 1e10},
      {"a % b", [](double a, double b) { return std::fmod(a, b); }, exact, 1000},
      {"a / b", [](double a, double b) { return a / b; }, two_ulp, 1000,
       [](double a, double b, double result) { return std::fma(result, b, -a) == 0; }},
      {"1 / Math.sqrt(a)", [](double a, double) { return 1 / std::sqrt(a); }, two_ulp},
      {"Math.sqrt(a)", [](double a, double) { return std::sqrt(a); }, close, 10,
       [](double a, double, double result) { return std::fma(result, result, -a) == 0; }},
      {"Math.cbrt(a)", [](double a, double) { return static_cast<double>(std::cbrt(static_cast<long double>(a))); },
       close, 10,
       [](double a, double, double result) {
         return is_whole(result) && std::abs(a) < 0x1p53 && std::pow(result, 3) == a;
       }},
      {"Math.hypot(a, b)", [](double a, double b) { return std::hypot(a, b); }},
      {"Math.exp(a)", [](double a, double) { return std::exp(a); }, close, 110},
      {"Math.expm1(a)", [](double a, double) { return std::expm1(a); }, close, 110},
      {"Math.log(a)", [](double a, double) { return std::log(a); }},
      {"Math.log1p(a)", [](double a, double) { return std::log1p(a); }, close, 2},
      {"Math.log2(a)", [](double a, double) { return std::log2(a); }, close, 10,
       [](double a, double, double result) { return is_whole(result) && std::exp2(result) == a; }},
      {"Math.log10(a)", [](double a, double) { return std::log10(a); }},
      {"Math.pow(a, b)", power, close, 30, is_whole_power},
      power_of<-20>(),
      power_of<5>(),
      power_of<25>(),
      power_of<70>(),
      {"Math.pow(10, a)", [](double a, double) { return power(10, a); }, close, 50,
       [](double a, double, double result) { return is_whole_power(10, a, result); }},
      {"Math.sin(a)", [](double a, double) { return std::sin(a); }, periodic, 1e4},
      {"Math.cos(a)", [](double a, double) { return std::cos(a); }, periodic, 1e4},
      {"Math.tan(a)", [](double a, double) { return std::tan(a); }, periodic, 1e4},
      {"Math.asin(a)", [](double a, double) { return std::asin(a); }, close, 1},
      {"Math.acos(a)", [](double a, double) { return std::acos(a); }, close, 1},
      {"Math.atan(a)", [](double a, double) { return std::atan(a); }},
      {"Math.atan2(a, b)", [](double a, double b) { return std::atan2(a, b); }},
      {"Math.sinh(a)", [](double a, double) { return std::sinh(a); }, close, 92},
      {"Math.cosh(a)", [](double a, double) { return std::cosh(a); }, close, 92},
      {"Math.tanh(a)", [](double a, double) { return std::tanh(a); }},
      {"Math.asinh(a)", [](double a, double) { return std::asinh(a); }},
      {"Math.acosh(a)", [](double a, double) { return std::acosh(a); }},
      {"Math.atanh(a)", [](double a, double) { return std::atanh(a); }, close, 1},
  };
  return kFunctions;
}

}  // namespace polykern::test
