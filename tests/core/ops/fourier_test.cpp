#include <polykern/pipeline.hpp>

#include <cmath>
#include <complex>
#include <numbers>

#include "tests/core/ops/operations.hpp"

namespace {

TEST_P(Operations, ALongTransformErrsByAFewRoundings) {
  // Each is a wave, whose spectrum is one peak. Its errors do not cancel, as those of noise may.
  for (const Index length : is("cpu") ? Longs{1024, 2310, 1009} : Longs{1024}) {
    Floats wave;
    for (Index place = 0; place < length; ++place) {
      const auto turn = static_cast<double>(place * 333 % length) / static_cast<double>(length);
      const std::complex<float> number(std::polar(1.0, 2 * std::numbers::pi * turn));
      wave.insert(wave.end(), {number.real(), number.imag()});
    }
    Numbers errors = pk::fft(device().tensor(wave, {length, 2}), {.norm = pk::FftNorm::forward}).to_vector<double>();
    errors[666] -= 1;
    double squares = 0;
    for (const double error : errors) squares += error * error;
    EXPECT_LT(std::sqrt(squares), 3e-7) << length;
  }
}

TEST_P(Operations, ManyRowsAreTransformedInOneLaunch) {
  if (!is("cpu") && !is("vulkan")) GTEST_SKIP() << "one backend of each kind that keeps rows on its chip is enough";
  const pk::Pipeline there_and_back([](const pk::Tensor& x) { return pk::ifft(pk::fft(x)); });
  const pk::Tensor rows = device().uniform({9001, 64, 2}, {.seed = 1});
  EXPECT_LT(pk::max(pk::abs(there_and_back(rows) - rows)).item<float>(), 1e-6F);
  EXPECT_EQ(there_and_back.launches(), 1);
}

TEST(Mistakes, ATransformSaysWhichShapeDoesNotFit) {
  const pk::Tensor real = reference().zeros({4, 3});
  EXPECT_ERROR(InvalidError, "fft: it takes complex numbers, with a last axis of 2, not the shape [4, 3]",
               pk::fft(real));
  EXPECT_ERROR(InvalidError, "rfft: the shape [4, 3] has no axis 2", pk::rfft(real, 2));
  EXPECT_ERROR(InvalidError, "rfft: the shape [4, 3] gives a transform of length 0", pk::rfft(real, {.n = 0}));
}

}  // namespace
