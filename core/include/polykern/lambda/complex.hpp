// The complex numbers of a kernel in C++, with the names of <complex>.
#pragma once

#include <polykern/lambda/control.hpp>
#include <polykern/lambda/vec.hpp>

#include <numbers>

namespace polykern {

/// Two values of `float` or `double`. A tensor holds them along a last axis of 2, as an array of `std::complex` does.
/// Like a `Value` it never changes, and a `Var<Complex<float>>` does.
template <detail::OneOf<float, double> T>
class Complex : public detail::bases::Unchanging {
 public:
  using RealType = T;
  template <typename U>
  using With = Complex<U>;
  static constexpr std::size_t kRank = 1;

  /// 0.
  Complex() = default;
  /// From its real part, and its imaginary one.
  template <detail::Operand A, detail::Operand B = int>
  explicit(detail::kNarrows<detail::TypeOf<A>, T> || detail::kNarrows<detail::TypeOf<B>, T>)
      Complex(const A& real, const B& imaginary = 0)
      : parts_(real, imaginary) {}
  /// From one of the other precision, or from a `std::complex` of the host's.
  template <typename Z>
    requires requires(const Z& z) { Vec<T, 2>(z.real(), z.imag()); }
  explicit(!std::convertible_to<decltype(std::declval<const Z&>().real()), Value<T>>) Complex(const Z& z)
      : parts_(z.real(), z.imag()) {}
  /// From a `Vec` of two components.
  template <typename U>
  explicit Complex(const Vec<U, 2>& parts) : parts_(parts) {}
  /// From a row of an argument, an `Array` or a container. A row whose length is not 2 is an `InvalidError`.
  template <detail::ScalarRow R>
  explicit(!std::convertible_to<detail::PartOf<R>, Value<T>>)
      Complex(const R& row, std::source_location where = std::source_location::current())
      : parts_(row, where) {}

  /// Its two parts.
  [[nodiscard]] Value<T> real() const { return parts_.x; }
  [[nodiscard]] Value<T> imag() const { return parts_.y; }
  /// The same, as parts 0 and 1.
  const Value<T>& operator[](std::integral auto part) const { return parts_[part]; }
  [[nodiscard]] const Value<T>& flat(std::size_t part) const { return parts_[part]; }

 private:
  Vec<T, 2> parts_;
};

template <detail::Operand A, detail::Operand B>
Complex(const A&, const B&) -> Complex<detail::Real<A, B>>;

namespace detail {

template <typename T>
inline constexpr std::ptrdiff_t kLength<Complex<T>> = 2;

/// A `Complex`, or a variable of one.
template <typename Z>
concept ComplexNumber = std::derived_from<Z, Complex<typename Z::RealType>>;

template <typename A, typename B>
concept ComplexOperands = (ComplexNumber<A> && (ComplexNumber<B> || Operand<B>)) || (ComplexNumber<B> && Operand<A>);

/// Smith's method, which divides by the larger part of the divisor and never squares it.
template <typename A, typename B>
auto quotient(const A& a, const A& b, const B& c, const B& d) {
  const Bool is_steep = abs(d) > abs(c);
  const Vec<Real<A, B>, 4> turned = select(is_steep, Vec{b, -a, d, -c}, Vec{a, b, c, d});
  // Each sum below is at most twice its largest operand.
  const auto q = turned * select(max(abs(turned)) > 0x1p126F, 0.5F, 1.0F);
  const auto ratio = select(q.w == 0, q.w, q.w / q.z);
  const auto scale = q.z + q.w * ratio;
  return Complex((q.x + q.y * ratio) / scale, (q.y - q.x * ratio) / scale);
}

/// The product, with 0 for a factor of 0 even beside an infinity.
template <typename A, typename B>
auto scaled(const A& size, const B& factor) {
  return select(factor == 0, factor, size * factor);
}

/// i conj(z), which turns a hyperbolic function into a trigonometric one.
template <typename T>
Complex<T> swapped(const Complex<T>& z) {
  return {z.imag(), z.real()};
}

template <typename Z>
Z whole_power(const Z& base, std::uint64_t exponent) {
  if (exponent <= 1) return exponent == 0 ? Z(1) : base;
  const Z root = whole_power(base, exponent / 2);
  return exponent % 2 == 0 ? root * root : root * root * base;
}

}  // namespace detail

// clang-format off
/// The parts, the conjugate, the magnitude, its square, and the angle from -pi to pi.
template <typename T> Value<T> real(const Complex<T>& z) { return z.real(); }
template <typename T> Value<T> imag(const Complex<T>& z) { return z.imag(); }
template <typename T> Complex<T> conj(const Complex<T>& z) { return {z.real(), -z.imag()}; }
template <typename T> Value<T> abs(const Complex<T>& z) { return hypot(z.real(), z.imag()); }
template <typename T> Value<T> norm(const Complex<T>& z) { return z.real() * z.real() + z.imag() * z.imag(); }
template <typename T> Value<T> arg(const Complex<T>& z) { return atan2(z.imag(), z.real()); }

/// Either operand may be a real number, traced or of the host's.
template <typename T> Complex<T> operator+(const Complex<T>& z) { return z; }
template <typename T> Complex<T> operator-(const Complex<T>& z) { return {-z.real(), -z.imag()}; }
template <typename T, typename U>
auto operator+(const Complex<T>& z, const Complex<U>& w) { return Complex(z.real() + w.real(), z.imag() + w.imag()); }
template <typename T, detail::Operand A>
auto operator+(const Complex<T>& z, const A& x) { return Complex(z.real() + x, z.imag()); }
template <typename T, detail::Operand A>
auto operator+(const A& x, const Complex<T>& z) { return z + x; }
template <typename T, typename U>
auto operator-(const Complex<T>& z, const Complex<U>& w) { return Complex(z.real() - w.real(), z.imag() - w.imag()); }
template <typename T, detail::Operand A>
auto operator-(const Complex<T>& z, const A& x) { return Complex(z.real() - x, z.imag()); }
template <typename T, detail::Operand A>
auto operator-(const A& x, const Complex<T>& z) { return Complex(x - z.real(), -z.imag()); }
template <typename T, typename U>
auto operator*(const Complex<T>& z, const Complex<U>& w) {
  return Complex(z.real() * w.real() - z.imag() * w.imag(), z.real() * w.imag() + z.imag() * w.real());
}
template <typename T, detail::Operand A>
auto operator*(const Complex<T>& z, const A& x) { return Complex(z.real() * x, z.imag() * x); }
template <typename T, detail::Operand A>
auto operator*(const A& x, const Complex<T>& z) { return z * x; }
template <typename T, typename U>
auto operator/(const Complex<T>& z, const Complex<U>& w) {
  return detail::quotient(z.real(), z.imag(), w.real(), w.imag());
}
template <typename T, detail::Operand A>
auto operator/(const Complex<T>& z, const A& x) { return Complex(z.real() / x, z.imag() / x); }
template <typename T, detail::Operand A>
auto operator/(const A& x, const Complex<T>& z) { return Complex<detail::Real<Value<T>, A>>(x) / z; }
// clang-format on

/// Whether both parts are equal.
template <typename A, typename B>
  requires detail::ComplexOperands<A, B>
Bool operator==(const A& a, const B& b) {
  if constexpr (detail::Operand<A>) {
    return b == a;
  } else if constexpr (detail::Operand<B>) {
    return a.real() == b && a.imag() == 0;
  } else {
    return a.real() == b.real() && a.imag() == b.imag();
  }
}
template <typename A, typename B>
  requires detail::ComplexOperands<A, B>
Bool operator!=(const A& a, const B& b) {
  return !(a == b);
}

namespace detail::by_name {

/// The number of this magnitude and angle.
template <detail::Operand A, detail::Operand B = int>
auto polar(const A& magnitude, const B& angle = 0) {
  const Value<detail::Real<A, B>> turn(angle);
  return Complex(magnitude * cos(turn), detail::scaled(magnitude, sin(turn)));
}

}  // namespace detail::by_name

// clang-format off
/// The principal values, with the cut of `log` along the negative real axis.
template <typename T> Complex<T> exp(const Complex<T>& z) { return polykern::polar(exp(z.real()), z.imag()); }
template <typename T> Complex<T> log(const Complex<T>& z) { return {log(abs(z)), arg(z)}; }
template <typename T> Complex<T> log10(const Complex<T>& z) { return log(z) * std::numbers::log10e_v<T>; }
template <typename T> Complex<T> sinh(const Complex<T>& z) {
  return {sinh(z.real()) * cos(z.imag()), detail::scaled(cosh(z.real()), sin(z.imag()))};
}
template <typename T> Complex<T> cosh(const Complex<T>& z) {
  return {cosh(z.real()) * cos(z.imag()), detail::scaled(sinh(z.real()), sin(z.imag()))};
}
template <typename T> Complex<T> tanh(const Complex<T>& z) {
  return Complex(tanh(z.real()), tan(z.imag())) / Complex(1, tanh(z.real()) * tan(z.imag()));
}
template <typename T> Complex<T> sin(const Complex<T>& z) { return detail::swapped(sinh(detail::swapped(z))); }
template <typename T> Complex<T> cos(const Complex<T>& z) { return conj(cosh(detail::swapped(z))); }
template <typename T> Complex<T> tan(const Complex<T>& z) { return detail::swapped(tanh(detail::swapped(z))); }
// clang-format on

/// The root whose real part is not negative.
template <typename T>
Complex<T> sqrt(const Complex<T>& z) {
  const Value<T> x = z.real();
  const Value<T> y = z.imag();
  const Value<T> size = abs(z);
  // This is sqrt((size + |x|) / 2), without a sum that could overflow.
  const Value<T> larger = sqrt(size) * sqrt(select(abs(x) == size, 1, (1 + abs(x) / size) / 2));
  const Value<T> smaller = select(y == 0, y, y / (2 * larger));
  const Bool is_below = y < 0 || 1 / y < 0;
  return select(x >= 0, Complex(larger, smaller), Complex(abs(smaller), select(is_below, -larger, larger)));
}

/// exp(exponent * log(base)), or for an integer of the host's a product. Any number to the power 0 is 1.
template <typename A, typename B>
  requires detail::ComplexOperands<A, B>
auto pow(const A& base, const B& exponent) {
  using Z = decltype(base * exponent);
  const Z z(base);  // NOLINT(performance-unnecessary-copy-initialization)
  if constexpr (std::integral<B>) {
    const auto bits = static_cast<std::uint64_t>(exponent);
    return exponent > 0 || exponent == 0 ? detail::whole_power(z, bits) : detail::whole_power(1 / z, 0 - bits);
  } else {
    const Z w(exponent);  // NOLINT(performance-unnecessary-copy-initialization)
    return select(w == 0, Z(1), select(z == 0 && w.real() > 0, Z(), exp(exponent * log(z))));
  }
}

}  // namespace polykern
