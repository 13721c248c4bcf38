// The functions of a kernel in C++. They have <cmath>'s names, and the accuracy and special cases of JavaScript's
// `Math`.
#pragma once

#include <polykern/lambda/value.hpp>

#include <limits>

namespace polykern {

inline Float ceil(const Float& x) { return detail::compute<float>("ceil", x); }
inline Float floor(const Float& x) { return detail::compute<float>("floor", x); }
inline Float trunc(const Float& x) { return detail::compute<float>("trunc", x); }
inline Float sqrt(const Float& x) { return detail::compute<float>("sqrt", x); }
inline Float cbrt(const Float& x) { return detail::compute<float>("cbrt", x); }
inline Float exp(const Float& x) { return detail::compute<float>("exp", x); }
inline Float expm1(const Float& x) { return detail::compute<float>("expm1", x); }
inline Float log(const Float& x) { return detail::compute<float>("log", x); }
inline Float log1p(const Float& x) { return detail::compute<float>("log1p", x); }
inline Float log2(const Float& x) { return detail::compute<float>("log2", x); }
inline Float log10(const Float& x) { return detail::compute<float>("log10", x); }
inline Float sin(const Float& x) { return detail::compute<float>("sin", x); }
inline Float cos(const Float& x) { return detail::compute<float>("cos", x); }
inline Float tan(const Float& x) { return detail::compute<float>("tan", x); }
inline Float asin(const Float& x) { return detail::compute<float>("asin", x); }
inline Float acos(const Float& x) { return detail::compute<float>("acos", x); }
inline Float atan(const Float& x) { return detail::compute<float>("atan", x); }
inline Float sinh(const Float& x) { return detail::compute<float>("sinh", x); }
inline Float cosh(const Float& x) { return detail::compute<float>("cosh", x); }
inline Float tanh(const Float& x) { return detail::compute<float>("tanh", x); }
inline Float asinh(const Float& x) { return detail::compute<float>("asinh", x); }
inline Float acosh(const Float& x) { return detail::compute<float>("acosh", x); }
inline Float atanh(const Float& x) { return detail::compute<float>("atanh", x); }
inline Float atan2(const Float& y, const Float& x) { return detail::compute<float>("atan2", y, x); }
inline Float hypot(const Float& x, const Float& y) { return detail::compute<float>("hypot", x, y); }
inline Float pow(const Float& base, const Float& exponent) { return detail::compute<float>("pow", base, exponent); }
inline Float fmod(const Float& x, const Float& y) { return detail::compute<float>("rem", x, y); }

/// -1 or 1; a zero or NaN gives itself.
inline Float sign(const Float& x) { return detail::compute<float>("sign", x); }

template <detail::Traced A>
auto abs(const A& x) {
  return detail::compute<detail::Common<A, A>>("abs", x);
}

/// Halves go away from zero, as in C++.
inline Float round(const Float& x) { return sign(x) * detail::compute<float>("round", abs(x)); }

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

template <detail::Traced A>
auto clamp(const A& x, const detail::Operand auto& low, const detail::Operand auto& high) {
  return polykern::min(polykern::max(x, low), high);
}

inline Bool isnan(const Float& x) { return detail::compute<bool, float>("ne", x, x); }
inline Bool isfinite(const Float& x) { return abs(x) < std::numeric_limits<float>::infinity(); }
inline Int countl_zero(const Uint& bits) { return detail::compute<std::uint32_t>("clz", bits); }

/// The same 32 bits as another type.
template <detail::Primitive T, detail::Traced A>
  requires(sizeof(T) == sizeof(detail::TypeOf<A>))
Value<T> bit_cast(const A& x) {
  return Value<T>(detail::trace::reinterpret(detail::traced_type<T>(), x.handle()));
}

/// In [0, 1). It draws the numbers that `Math.random()` would.
inline Float random() { return Float(detail::trace::random()); }

}  // namespace polykern
