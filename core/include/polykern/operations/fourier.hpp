// Discrete Fourier transforms of any length, along one axis, in O(n log n).
//
// A complex tensor has a last axis of 2, for the real and the imaginary parts. That axis is not counted in `axis`, so
// -1 is the one before it. Results are f64 for f64, and otherwise f32.
#pragma once

#include <polykern/detail/api.hpp>
#include <polykern/tensor.hpp>

#include <concepts>
#include <cstdint>
#include <optional>

namespace polykern {

/// Which direction divides by the length. With `ortho`, both divide by its square root.
enum class FftNorm : std::uint8_t { backward, ortho, forward };

/// As in NumPy.
struct FftOptions {
  /// The length of the transform. The input is cut, or filled up with zeros, to what that needs. Left empty, it is the
  /// length m of the axis, and for `irfft` 2 (m - 1).
  std::optional<std::int64_t> n{};
  int axis = -1;
  FftNorm norm = FftNorm::backward;
};

/// The spectrum of a complex tensor. A vector, which cannot be one, is taken to be real.
[[nodiscard]] POLYKERN_API Tensor fft(const Tensor& signal, const FftOptions& options = {});
/// The inverse of `fft`.
[[nodiscard]] POLYKERN_API Tensor ifft(const Tensor& spectrum, const FftOptions& options = {});
/// The first n / 2 + 1 numbers of a real tensor's spectrum. The others are their conjugates.
[[nodiscard]] POLYKERN_API Tensor rfft(const Tensor& signal, const FftOptions& options = {});
/// The inverse of `rfft`, which is real. An odd length has to be given.
[[nodiscard]] POLYKERN_API Tensor irfft(const Tensor& spectrum, const FftOptions& options = {});

/// `fft` along an axis.
template <std::same_as<int> Axis>
[[nodiscard]] Tensor fft(const Tensor& signal, Axis axis) {
  return fft(signal, {.axis = axis});
}
/// `ifft` along an axis.
template <std::same_as<int> Axis>
[[nodiscard]] Tensor ifft(const Tensor& spectrum, Axis axis) {
  return ifft(spectrum, {.axis = axis});
}
/// `rfft` along an axis.
template <std::same_as<int> Axis>
[[nodiscard]] Tensor rfft(const Tensor& signal, Axis axis) {
  return rfft(signal, {.axis = axis});
}

}  // namespace polykern
