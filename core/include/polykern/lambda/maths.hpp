// The functions of a kernel in C++. They have <cmath>'s names, and the accuracy and special cases of JavaScript's
// `Math`. A few more have the names of GLSL. Each applies to every component of a `Vec`.
#pragma once

#include <polykern/lambda/value.hpp>

#include <limits>
#include <numbers>

namespace polykern {

namespace detail {

/// What a function of these operands computes in: `double` if one is a `Double`, and otherwise `float`.
template <typename... As>
using Real = decltype((0.0F + ... + TypeOf<As>{}));

/// <cmath> takes an integer as a `double`.
template <typename... As>
auto on_reals(std::string_view operation, const As&... operands) {
  constexpr bool kPromotes = std::same_as<Real<As...>, float> && (std::integral<TypeOf<As>> || ...);
  return compute_as<Real<As...>>(kPromotes ? trace::Type::host_double : traced_type<Real<As...>>(), operation,
                                 operands...);
}

/// Integers become fractions of type `T`, so that a formula neither cuts nor wraps.
template <typename T, typename A>
decltype(auto) as_real(const A& operand) {
  if constexpr (std::floating_point<TypeOf<A>>) {
    return operand;
  } else {
    return Like<T, A>(operand);
  }
}

template <typename A, typename B, typename C>
concept ThreeOperands = Numeric<A> && Numeric<B> && Numeric<C> && (Computed<A> || Computed<B> || Computed<C>);

}  // namespace detail

// clang-format off
/// Each gives a `Double` if an operand is one, and otherwise a `Float`.
template <detail::Computed A> auto ceil(const A& x) { return detail::on_reals("ceil", x); }
template <detail::Computed A> auto floor(const A& x) { return detail::on_reals("floor", x); }
template <detail::Computed A> auto trunc(const A& x) { return detail::on_reals("trunc", x); }
template <detail::Computed A> auto sqrt(const A& x) { return detail::on_reals("sqrt", x); }
template <detail::Computed A> auto cbrt(const A& x) { return detail::on_reals("cbrt", x); }
template <detail::Computed A> auto exp(const A& x) { return detail::on_reals("exp", x); }
template <detail::Computed A> auto expm1(const A& x) { return detail::on_reals("expm1", x); }
template <detail::Computed A> auto log(const A& x) { return detail::on_reals("log", x); }
template <detail::Computed A> auto log1p(const A& x) { return detail::on_reals("log1p", x); }
template <detail::Computed A> auto log2(const A& x) { return detail::on_reals("log2", x); }
template <detail::Computed A> auto log10(const A& x) { return detail::on_reals("log10", x); }
template <detail::Computed A> auto sin(const A& x) { return detail::on_reals("sin", x); }
template <detail::Computed A> auto cos(const A& x) { return detail::on_reals("cos", x); }
template <detail::Computed A> auto tan(const A& x) { return detail::on_reals("tan", x); }
template <detail::Computed A> auto asin(const A& x) { return detail::on_reals("asin", x); }
template <detail::Computed A> auto acos(const A& x) { return detail::on_reals("acos", x); }
template <detail::Computed A> auto atan(const A& x) { return detail::on_reals("atan", x); }
template <detail::Computed A> auto sinh(const A& x) { return detail::on_reals("sinh", x); }
template <detail::Computed A> auto cosh(const A& x) { return detail::on_reals("cosh", x); }
template <detail::Computed A> auto tanh(const A& x) { return detail::on_reals("tanh", x); }
template <detail::Computed A> auto asinh(const A& x) { return detail::on_reals("asinh", x); }
template <detail::Computed A> auto acosh(const A& x) { return detail::on_reals("acosh", x); }
template <detail::Computed A> auto atanh(const A& x) { return detail::on_reals("atanh", x); }
template <detail::Computed A> auto erf(const A& x) { return detail::on_reals("erf", x); }
template <typename A, typename B> requires detail::Operands<A, B>
auto atan2(const A& y, const B& x) { return detail::on_reals("atan2", y, x); }
template <typename A, typename B> requires detail::Operands<A, B>
auto hypot(const A& x, const B& y) { return detail::on_reals("hypot", x, y); }
template <typename A, typename B> requires detail::Operands<A, B>
auto pow(const A& base, const B& exponent) { return detail::on_reals("pow", base, exponent); }
template <typename A, typename B> requires detail::Operands<A, B>
auto fmod(const A& x, const B& y) { return detail::on_reals("rem", x, y); }

/// -1 or 1; a zero or NaN gives itself.
template <detail::Computed A> auto sign(const A& x) { return detail::on_reals("sign", x); }
// clang-format on

/// An integer stays one.
template <detail::Computed A>
auto abs(const A& x) {
  return detail::compute<detail::Common<A, A>>("abs", x);
}

/// Halves go away from zero, as in C++.
template <detail::Computed A>
auto round(const A& x) {
  return detail::multiply(sign(x), detail::on_reals("round", detail::on_reals("abs", x)));
}

/// NaN if either is.
template <typename A, typename B>
  requires detail::Operands<A, B>
auto min(const A& a, const B& b) {
  return detail::compute<detail::Common<A, B>>("min", a, b);
}

/// NaN if either is.
template <typename A, typename B>
  requires detail::Operands<A, B>
auto max(const A& a, const B& b) {
  return detail::compute<detail::Common<A, B>>("max", a, b);
}

/// min(max(x, low), high).
template <detail::Computed A>
auto clamp(const A& x, const detail::Numeric auto& low, const detail::Numeric auto& high) {
  return polykern::min(polykern::max(x, low), high);
}

/// False for an integer.
template <detail::Computed A>
auto isnan(const A& x) {
  return detail::compute<bool, detail::Real<A>>("ne", x, x);
}

/// Neither NaN nor infinite.
template <detail::Computed A>
auto isfinite(const A& x) {
  return detail::on_reals("abs", x) < std::numeric_limits<float>::infinity();
}

/// Infinite, of either sign.
template <detail::Computed A>
auto isinf(const A& x) {
  return detail::on_reals("abs", x) == std::numeric_limits<float>::infinity();
}

/// A program may well have helpers of its own with these names, and a call such as `step(x, 0.1F)` must go on meaning
/// those. The lookup by arguments follows no using-directive, so it finds these only for a `Vec`.
namespace detail::by_name {

struct FoundFromVec {};

/// x - floor(x).
template <detail::Computed A>
auto fract(const A& x) {
  return x - floor(x);
}

/// The remainder that has the sign of `y`, where that of `fmod` has the sign of `x`.
template <typename A, typename B>
  requires detail::Operands<A, B>
auto mod(const A& x, const B& y) {
  const auto rest = polykern::fmod(x, y);
  return detail::compute<detail::Real<A, B>>("select", rest != 0 && (rest < 0) != (y < 0), rest + y, rest);
}

/// 1 / sqrt(x).
template <detail::Computed A>
auto inversesqrt(const A& x) {
  return 1 / sqrt(x);
}

/// An angle in the other unit.
template <detail::Computed A>
auto radians(const A& angle) {
  return angle * static_cast<detail::Real<A>>(std::numbers::pi / 180);
}
template <detail::Computed A>
auto degrees(const A& angle) {
  return angle * static_cast<detail::Real<A>>(180 / std::numbers::pi);
}

/// From `x` where `share` is 0 or false, along a line to `y` where it is 1 or true.
template <typename A, typename B, typename C>
  requires detail::ThreeOperands<A, B, C>
auto mix(const A& x, const B& y, const C& share) {
  if constexpr (std::same_as<detail::TypeOf<C>, bool>) {
    return detail::compute<detail::Joined<A, B>>("select", share, y, x);
  } else {
    return detail::multiply(x, 1 - share) + detail::multiply(y, share);
  }
}

/// 0 below the edge, and otherwise 1.
template <typename A, typename B>
  requires detail::Operands<A, B>
auto step(const A& edge, const B& x) {
  return detail::compute<detail::Real<A, B>>("select", x < edge, 0, 1);
}

/// 0 up to `low`, 1 from `high` on, and Hermite's cubic between them.
template <typename A, typename B, typename C>
  requires detail::ThreeOperands<A, B, C>
auto smoothstep(const A& low, const B& high, const C& x) {
  using T = detail::Real<A, B, C>;
  const auto t = polykern::clamp((detail::as_real<T>(x) - low) / (detail::as_real<T>(high) - low), 0, 1);
  return detail::multiply(detail::multiply(t, t), 3 - 2 * t);
}

}  // namespace detail::by_name

using namespace detail::by_name;

/// The zeros above the highest bit that is set.
inline Int countl_zero(const Uint& bits) { return detail::compute<std::uint32_t>("clz", bits); }
template <detail::Traced A>
  requires detail::Integer64<detail::TypeOf<A>>
Int countl_zero(const A& bits) {
  return detail::compute<std::uint64_t>("clz", bits);
}

/// The same 32 or 64 bits as another type.
template <detail::Primitive T, detail::Traced A>
  requires(sizeof(T) == sizeof(detail::TypeOf<A>) && !std::same_as<T, bool>)
Value<T> bit_cast(const A& x) {
  return Value<T>(detail::trace::reinterpret(detail::traced_type<T>(), x.handle()));
}

/// In [0, 1). It draws the numbers that `Math.random()` would.
inline Float random() { return Float(detail::trace::random()); }

}  // namespace polykern
