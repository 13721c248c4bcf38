// Operators and functions that work element by element, with the names and meanings of the Python array API standard.
//
// An `Argument` is a tensor, a number, a boolean or a range, and at least one operand must be a tensor. The shapes are
// broadcast against each other. With a float among the operands, the result is f64 if a tensor is, and otherwise f32.
// Integers take the narrowest type that holds all the operands, where a number counts by its value.
#pragma once

#include <polykern/argument.hpp>
#include <polykern/detail/api.hpp>
#include <polykern/shape.hpp>
#include <polykern/tensor.hpp>

#include <concepts>

namespace polykern {

// Arithmetic. Booleans and integers of 8 or 16 bits compute as i32. If an integer result does not fit its type, or has
// no value, reading the tensor throws `InvalidError`.

[[nodiscard]] POLYKERN_API Tensor add(const Argument& a, const Argument& b);
[[nodiscard]] POLYKERN_API Tensor subtract(const Argument& a, const Argument& b);
[[nodiscard]] POLYKERN_API Tensor multiply(const Argument& a, const Argument& b);
/// Integers give a float.
[[nodiscard]] POLYKERN_API Tensor divide(const Argument& a, const Argument& b);
/// The quotient, rounded down.
[[nodiscard]] POLYKERN_API Tensor floor_divide(const Argument& a, const Argument& b);
/// What `floor_divide` leaves, which has the sign of `b`.
[[nodiscard]] POLYKERN_API Tensor remainder(const Argument& a, const Argument& b);
/// An integer has no negative power.
[[nodiscard]] POLYKERN_API Tensor pow(const Argument& base, const Argument& exponent);
[[nodiscard]] POLYKERN_API Tensor negative(const Tensor& x);
[[nodiscard]] POLYKERN_API Tensor abs(const Tensor& x);
[[nodiscard]] POLYKERN_API Tensor square(const Tensor& x);
/// Of integers, by a count that is not negative.
[[nodiscard]] POLYKERN_API Tensor bitwise_left_shift(const Argument& x, const Argument& count);
[[nodiscard]] POLYKERN_API Tensor bitwise_right_shift(const Argument& x, const Argument& count);

// These keep the operands' type, however narrow it is.

/// `a` where the condition is not 0, and `b` elsewhere.
[[nodiscard]] POLYKERN_API Tensor where(const Argument& condition, const Argument& a, const Argument& b);
/// NaN if either is.
[[nodiscard]] POLYKERN_API Tensor maximum(const Argument& a, const Argument& b);
[[nodiscard]] POLYKERN_API Tensor minimum(const Argument& a, const Argument& b);
[[nodiscard]] POLYKERN_API Tensor sign(const Tensor& x);
[[nodiscard]] POLYKERN_API Tensor floor(const Tensor& x);
[[nodiscard]] POLYKERN_API Tensor ceil(const Tensor& x);
[[nodiscard]] POLYKERN_API Tensor trunc(const Tensor& x);
/// Halves go to the even neighbour.
[[nodiscard]] POLYKERN_API Tensor round(const Tensor& x);
/// Of integers or booleans.
[[nodiscard]] POLYKERN_API Tensor bitwise_and(const Argument& a, const Argument& b);
[[nodiscard]] POLYKERN_API Tensor bitwise_or(const Argument& a, const Argument& b);
[[nodiscard]] POLYKERN_API Tensor bitwise_xor(const Argument& a, const Argument& b);
[[nodiscard]] POLYKERN_API Tensor bitwise_invert(const Tensor& x);

// These give floats, with the accuracy of a kernel's `Math`.

[[nodiscard]] POLYKERN_API Tensor reciprocal(const Tensor& x);
[[nodiscard]] POLYKERN_API Tensor sqrt(const Tensor& x);
/// 1 / sqrt(x).
[[nodiscard]] POLYKERN_API Tensor rsqrt(const Tensor& x);
[[nodiscard]] POLYKERN_API Tensor cbrt(const Tensor& x);
[[nodiscard]] POLYKERN_API Tensor exp(const Tensor& x);
[[nodiscard]] POLYKERN_API Tensor expm1(const Tensor& x);
[[nodiscard]] POLYKERN_API Tensor log(const Tensor& x);
[[nodiscard]] POLYKERN_API Tensor log1p(const Tensor& x);
[[nodiscard]] POLYKERN_API Tensor log2(const Tensor& x);
[[nodiscard]] POLYKERN_API Tensor log10(const Tensor& x);
[[nodiscard]] POLYKERN_API Tensor sin(const Tensor& x);
[[nodiscard]] POLYKERN_API Tensor cos(const Tensor& x);
[[nodiscard]] POLYKERN_API Tensor tan(const Tensor& x);
[[nodiscard]] POLYKERN_API Tensor asin(const Tensor& x);
[[nodiscard]] POLYKERN_API Tensor acos(const Tensor& x);
[[nodiscard]] POLYKERN_API Tensor atan(const Tensor& x);
[[nodiscard]] POLYKERN_API Tensor sinh(const Tensor& x);
[[nodiscard]] POLYKERN_API Tensor cosh(const Tensor& x);
[[nodiscard]] POLYKERN_API Tensor tanh(const Tensor& x);
[[nodiscard]] POLYKERN_API Tensor asinh(const Tensor& x);
[[nodiscard]] POLYKERN_API Tensor acosh(const Tensor& x);
[[nodiscard]] POLYKERN_API Tensor atanh(const Tensor& x);
/// The error function.
[[nodiscard]] POLYKERN_API Tensor erf(const Tensor& x);
[[nodiscard]] POLYKERN_API Tensor atan2(const Argument& y, const Argument& x);
[[nodiscard]] POLYKERN_API Tensor hypot(const Argument& x, const Argument& y);
/// The size of the first with the sign of the second.
[[nodiscard]] POLYKERN_API Tensor copysign(const Argument& size, const Argument& sign);
/// log(exp(a) + exp(b)), without overflow on the way.
[[nodiscard]] POLYKERN_API Tensor logaddexp(const Argument& a, const Argument& b);

// These give booleans. A tensor of integers is compared exactly with any other operand. A number beside a tensor of
// floats is first rounded to that type.

[[nodiscard]] POLYKERN_API Tensor equal(const Argument& a, const Argument& b);
[[nodiscard]] POLYKERN_API Tensor not_equal(const Argument& a, const Argument& b);
[[nodiscard]] POLYKERN_API Tensor less(const Argument& a, const Argument& b);
[[nodiscard]] POLYKERN_API Tensor less_equal(const Argument& a, const Argument& b);
[[nodiscard]] POLYKERN_API Tensor greater(const Argument& a, const Argument& b);
[[nodiscard]] POLYKERN_API Tensor greater_equal(const Argument& a, const Argument& b);
/// Any number but 0 counts as true.
[[nodiscard]] POLYKERN_API Tensor logical_and(const Argument& a, const Argument& b);
[[nodiscard]] POLYKERN_API Tensor logical_or(const Argument& a, const Argument& b);
[[nodiscard]] POLYKERN_API Tensor logical_xor(const Argument& a, const Argument& b);
[[nodiscard]] POLYKERN_API Tensor logical_not(const Tensor& x);
[[nodiscard]] POLYKERN_API Tensor isnan(const Tensor& x);
[[nodiscard]] POLYKERN_API Tensor isinf(const Tensor& x);
[[nodiscard]] POLYKERN_API Tensor isfinite(const Tensor& x);

/// What `astype` does with a value beyond the range of the new type.
struct CastOptions {
  /// It becomes the nearest value that there is. In an integer type, NaN becomes 0.
  bool saturate = false;
};

/// The same numbers in another type. A float is cut toward zero to become an integer, and any number but 0 is true.
/// If a value does not fit an integer type, reading the result throws `InvalidError`. Floats round as in arithmetic.
[[nodiscard]] POLYKERN_API Tensor astype(const Tensor& x, DType dtype, const CastOptions& options = {});

namespace detail {

template <typename A, typename B>
concept TensorOperands = (std::same_as<A, Tensor> || std::same_as<B, Tensor>) &&
                         std::convertible_to<const A&, Argument> && std::convertible_to<const B&, Argument>;

}  // namespace detail

#define POLYKERN_OPERATOR(symbol, function)        \
  template <typename A, typename B>                \
    requires detail::TensorOperands<A, B>          \
  Tensor operator symbol(const A& a, const B& b) { \
    return polykern::function(a, b);               \
  }
POLYKERN_OPERATOR(+, add)
POLYKERN_OPERATOR(-, subtract)
POLYKERN_OPERATOR(*, multiply)
POLYKERN_OPERATOR(/, divide)
POLYKERN_OPERATOR(%, remainder)
POLYKERN_OPERATOR(&, bitwise_and)
POLYKERN_OPERATOR(|, bitwise_or)
POLYKERN_OPERATOR(^, bitwise_xor)
POLYKERN_OPERATOR(<<, bitwise_left_shift)
POLYKERN_OPERATOR(>>, bitwise_right_shift)
POLYKERN_OPERATOR(==, equal)
POLYKERN_OPERATOR(!=, not_equal)
POLYKERN_OPERATOR(<, less)
POLYKERN_OPERATOR(<=, less_equal)
POLYKERN_OPERATOR(>, greater)
POLYKERN_OPERATOR(>=, greater_equal)
POLYKERN_OPERATOR(&&, logical_and)
POLYKERN_OPERATOR(||, logical_or)
#undef POLYKERN_OPERATOR

inline Tensor operator+(const Tensor& x) { return x.clone(); }
inline Tensor operator-(const Tensor& x) { return negative(x); }
inline Tensor operator~(const Tensor& x) { return bitwise_invert(x); }
inline Tensor operator!(const Tensor& x) { return logical_not(x); }

/// `x += y` is `x = x + y`, so other handles keep their numbers. If nothing else holds those, their memory is reused.
POLYKERN_API Tensor& operator+=(Tensor& x, const Argument& y);
POLYKERN_API Tensor& operator-=(Tensor& x, const Argument& y);
POLYKERN_API Tensor& operator*=(Tensor& x, const Argument& y);
POLYKERN_API Tensor& operator/=(Tensor& x, const Argument& y);
POLYKERN_API Tensor& operator%=(Tensor& x, const Argument& y);
POLYKERN_API Tensor& operator&=(Tensor& x, const Argument& y);
POLYKERN_API Tensor& operator|=(Tensor& x, const Argument& y);
POLYKERN_API Tensor& operator^=(Tensor& x, const Argument& y);
POLYKERN_API Tensor& operator<<=(Tensor& x, const Argument& y);
POLYKERN_API Tensor& operator>>=(Tensor& x, const Argument& y);

}  // namespace polykern
