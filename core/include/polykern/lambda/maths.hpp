// The functions of a kernel in C++. They have <cmath>'s names, and the accuracy and special cases of JavaScript's
// `Math`.
#pragma once

#include <polykern/lambda/value.hpp>

#include <limits>

namespace polykern {

namespace detail {

/// What a function of these operands computes in: `double` if one is a `Double`, and otherwise `float`.
template <typename... As>
using Real = decltype((0.0F + ... + TypeOf<As>{}));

/// <cmath> takes an integer as a `double`.
template <typename... As>
Value<Real<As...>> on_reals(std::string_view operation, const As&... operands) {
  constexpr bool kPromotes = std::same_as<Real<As...>, float> && (std::integral<TypeOf<As>> || ...);
  return Value<Real<As...>>(trace::compute(operation, kPromotes ? trace::Type::host_double : traced_type<Real<As...>>(),
                                           {handle_of(operands)...}));
}

}  // namespace detail

// clang-format off
/// Each gives a `Double` if an operand is one, and otherwise a `Float`.
template <detail::Traced A> auto ceil(const A& x) { return detail::on_reals("ceil", x); }
template <detail::Traced A> auto floor(const A& x) { return detail::on_reals("floor", x); }
template <detail::Traced A> auto trunc(const A& x) { return detail::on_reals("trunc", x); }
template <detail::Traced A> auto sqrt(const A& x) { return detail::on_reals("sqrt", x); }
template <detail::Traced A> auto cbrt(const A& x) { return detail::on_reals("cbrt", x); }
template <detail::Traced A> auto exp(const A& x) { return detail::on_reals("exp", x); }
template <detail::Traced A> auto expm1(const A& x) { return detail::on_reals("expm1", x); }
template <detail::Traced A> auto log(const A& x) { return detail::on_reals("log", x); }
template <detail::Traced A> auto log1p(const A& x) { return detail::on_reals("log1p", x); }
template <detail::Traced A> auto log2(const A& x) { return detail::on_reals("log2", x); }
template <detail::Traced A> auto log10(const A& x) { return detail::on_reals("log10", x); }
template <detail::Traced A> auto sin(const A& x) { return detail::on_reals("sin", x); }
template <detail::Traced A> auto cos(const A& x) { return detail::on_reals("cos", x); }
template <detail::Traced A> auto tan(const A& x) { return detail::on_reals("tan", x); }
template <detail::Traced A> auto asin(const A& x) { return detail::on_reals("asin", x); }
template <detail::Traced A> auto acos(const A& x) { return detail::on_reals("acos", x); }
template <detail::Traced A> auto atan(const A& x) { return detail::on_reals("atan", x); }
template <detail::Traced A> auto sinh(const A& x) { return detail::on_reals("sinh", x); }
template <detail::Traced A> auto cosh(const A& x) { return detail::on_reals("cosh", x); }
template <detail::Traced A> auto tanh(const A& x) { return detail::on_reals("tanh", x); }
template <detail::Traced A> auto asinh(const A& x) { return detail::on_reals("asinh", x); }
template <detail::Traced A> auto acosh(const A& x) { return detail::on_reals("acosh", x); }
template <detail::Traced A> auto atanh(const A& x) { return detail::on_reals("atanh", x); }
template <typename A, typename B> requires detail::Operands<A, B>
auto atan2(const A& y, const B& x) { return detail::on_reals("atan2", y, x); }
template <typename A, typename B> requires detail::Operands<A, B>
auto hypot(const A& x, const B& y) { return detail::on_reals("hypot", x, y); }
template <typename A, typename B> requires detail::Operands<A, B>
auto pow(const A& base, const B& exponent) { return detail::on_reals("pow", base, exponent); }
template <typename A, typename B> requires detail::Operands<A, B>
auto fmod(const A& x, const B& y) { return detail::on_reals("rem", x, y); }

/// -1 or 1; a zero or NaN gives itself.
template <detail::Traced A> auto sign(const A& x) { return detail::on_reals("sign", x); }
// clang-format on

/// An integer stays one.
template <detail::Traced A>
auto abs(const A& x) {
  return detail::compute<detail::Common<A, A>>("abs", x);
}

/// Halves go away from zero, as in C++.
template <detail::Traced A>
auto round(const A& x) {
  return sign(x) * detail::on_reals("round", detail::on_reals("abs", x));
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
template <detail::Traced A>
auto clamp(const A& x, const detail::Operand auto& low, const detail::Operand auto& high) {
  return polykern::min(polykern::max(x, low), high);
}

/// False for an integer.
template <detail::Traced A>
Bool isnan(const A& x) {
  return detail::compute<bool, detail::Real<A>>("ne", x, x);
}

/// Neither NaN nor infinite.
template <detail::Traced A>
Bool isfinite(const A& x) {
  return detail::on_reals("abs", x) < std::numeric_limits<float>::infinity();
}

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
