// The files that the release saved still load and run, on every backend. save.cpp has their kernels.
#include <polykern/polykern.hpp>

#include <gmock/gmock.h>

#include <cmath>
#include <fstream>
#include <iterator>
#include <span>
#include <string>
#include <vector>

namespace {

namespace pk = polykern;
using Floats = std::vector<float>;
using Doubles = std::vector<double>;
using Ints = std::vector<std::int32_t>;
using Bytes = std::vector<std::uint8_t>;
using testing::DoubleNear;
using testing::HasSubstr;
using testing::Pointwise;
using testing::ThrowsMessage;

Doubles numbers(const pk::Tensor& tensor) { return tensor.to_vector<double>(); }

class Released : public testing::TestWithParam<std::string> {
 protected:
  [[nodiscard]] pk::Kernel load(const std::string& name) const {
    std::ifstream file(RELEASED_FILES "/" + name + ".pkrn", std::ios::binary);
    const std::string bytes(std::istreambuf_iterator<char>(file), {});
    return device_.load(std::as_bytes(std::span(bytes)), {{"time", [] { return 20.0; }}});
  }

  pk::Device device_{{.backend = GetParam()}};
};

TEST_P(Released, ReadsEachElementTypeAndEachKindOfScalar) {
  const pk::Tensor result = load("elements")(Bytes{0, 200}, std::vector<std::int8_t>{0, -100},
                                             std::vector<std::uint16_t>{0, 60000}, std::vector<std::int16_t>{0, -30000},
                                             Ints{0, -1 << 30}, std::vector<std::uint32_t>{0, 3U << 30U},
                                             Floats{0, 0.25F}, true, -7, (std::int64_t{5} << 40U) + 123, 1.5F);
  EXPECT_EQ(numbers(result), (Doubles{200, -100, 60000, -30000, -0x1p30, 0x3p30, 0.25, -7, 123, 1.5}));
}

TEST_P(Released, ComputesWithBitsAndKeepsItsReturnType) {
  constexpr int kA = -90;
  constexpr int kB = 28;
  const pk::Tensor result = load("bits")(kA, kB);
  EXPECT_EQ(result.dtype(), pk::DType::i16);
  EXPECT_EQ(numbers(result),
            (Doubles{kA & kB, kA | kB, kA ^ kB, ~kA, kA * 8, -45, 15, 27, kA * kB, -22, -6, 0, 1, 1, 1}));
}

TEST_P(Released, HasEveryMathFunction) {
  const double v = 0.625;
  const double w = 2.75;
  // clang-format off
  const Doubles expected{v, v, w, 2, 3, -2, 3, 1, std::sqrt(w), std::cbrt(w), std::exp(v), std::expm1(v), std::log(w),
                         std::log1p(w), std::log2(w), std::log10(w), std::sin(v), std::cos(v), std::tan(v),
                         std::asin(v), std::acos(v), std::atan(v), std::sinh(v), std::cosh(v), std::tanh(v),
                         std::asinh(v), std::acosh(w), std::atanh(v), std::atan2(v, w), std::hypot(v, w), std::pow(w, v)};
  // clang-format on
  EXPECT_THAT(numbers(load("maths")(Floats{0.625F, 2.75F})), Pointwise(DoubleNear(3e-5), expected));
}

TEST_P(Released, KeepsDoublePrecisionWhereTheBackendHasIt) {
  const auto call = [&] { return load("doubles")(device_.tensor(Doubles{1 + 0x1p-30}), 0.25); };
  if (GetParam().starts_with("gl")) {
    EXPECT_THAT(call, ThrowsMessage<pk::DeclinedError>(HasSubstr("64")));
  } else {
    EXPECT_EQ(numbers(call()), (Doubles{4 + 0x1p-28 + 0x1p-40 + 20, 1}));
  }
}

TEST_P(Released, FollowsAllControlFlowWithLocalArraysAndTables) {
  const pk::Tensor result = load("control")(device_.tensor(Ints{1, 6, 7, 27}, {2, 1, 2}));
  EXPECT_EQ(result.shape(), (pk::Shape{2, 1, 2, 2, 2}));
  // In each cell: Collatz steps, pairs before the break, odd numbers up to 9 that leave 1 over 3, and a prime.
  EXPECT_EQ(numbers(result), (Doubles{0, 5, 2, 2, 8, 5, 1, 3, 16, 8, 2, 5, 111, 8, 1, 5}));
}

TEST_P(Released, KeepsItsLoopLimitAndItsDebugChecks) {
  const pk::Kernel sum = load("checks");
  const auto of_first = [&](const Floats& terms, int count) { return [=] { return numbers(sum(terms, count)); }; };
  EXPECT_EQ(of_first({1, 2, 3, 4, 5}, 4)(), Doubles{10});
  EXPECT_THAT(of_first({1, 2, 3, 4, 5}, 5), ThrowsMessage<pk::InvalidError>(HasSubstr("loopMaxIterations")));
  EXPECT_THAT(of_first({1, 2}, 3), ThrowsMessage<pk::InvalidError>(HasSubstr("out of range")));
}

TEST_P(Released, ChangesItsArgumentsWithEveryAtomic) {
  const pk::Tensor cells = device_.tensor(Ints{0, 1, 2, 12, 12, 12, 12, 12, 12, 12});
  const pk::Tensor total = device_.tensor(Floats{1});
  const auto call = [&] { return load("atomics")(cells, total); };
  if (GetParam() == "gles2") {
    EXPECT_THAT(call, ThrowsMessage<pk::DeclinedError>(HasSubstr("cannot change an argument")));
  } else {
    EXPECT_EQ(numbers(call()), Doubles(6));
    EXPECT_EQ(numbers(cells), (Doubles{1, 2, 5, 6, 2, 10, 20, 12 & 10, 12 | 10, 12 ^ 10}));
    EXPECT_EQ(numbers(total), Doubles{4});
  }
}

TEST_P(Released, RunsALambdaWithTheOutputsThatItKeeps) {
  const pk::Results results = load("lambda").results(device_.tensor(Floats{1, 2, 4, 8, 16, 32}, {2, 3}), 0xC0200000U);
  EXPECT_EQ(numbers(results.result), (Doubles{5, 2, 40, 16}));
  EXPECT_EQ(numbers(results.map.at("float")), Doubles(2, -2.5));
  EXPECT_EQ(numbers(results.map.at("next")), Doubles(2, 0xC0200001U));
}

TEST_P(Released, KeepsItsNamesConstantsMapLiveValueAndDynamicSizes) {
  const pk::Kernel kernel = load("settings");
  EXPECT_EQ(kernel.parameters(), std::vector<std::string>{"a"});
  const pk::Results results = kernel.results(Floats{1, 2, 3});
  EXPECT_EQ(numbers(results.result), (Doubles{1029 - 150, 1029 + 2, 1029 - 450}));
  EXPECT_EQ(numbers(results.map.at("half")), (Doubles{0.5, 1, 1.5}));
  kernel.set_constants({{"weights", std::vector<std::int16_t>{5, 0}}});
  kernel.set_output({.x = 1});
  EXPECT_EQ(numbers(kernel(Floats{4, 0})), Doubles{1022 + 10});
}

TEST_P(Released, DrawsWhatTheReleaseDrewFromItsSeed) {
  const pk::Kernel kernel = load("seed");
  EXPECT_THAT(numbers(kernel()), Pointwise(DoubleNear(1e-6), Doubles{0.647943, 0.618452}));
  EXPECT_THAT(numbers(kernel()), Pointwise(DoubleNear(1e-6), Doubles{0.0490598, 0.951626}));
}

TEST_P(Released, DrawsFromAnImageAndAnImageConstant) {
  const pk::Tensor picture = load("picture")(device_.image(Bytes{1, 2, 3, 4, 5, 6, 7, 8}, {2, 1, 4}));
  EXPECT_TRUE(picture.is_image());
  EXPECT_EQ(numbers(picture), (Doubles{3, 2, 200, 255, 7, 6, 200, 255}));
}

TEST_P(Released, RunsANativeFunctionOrItsPortableForm) {
  const double factor = GetParam() == "cpu" || GetParam() == "reference" ? 100 : 10;
  EXPECT_EQ(numbers(load("native")(Floats{1, 2.5F})), (Doubles{factor + 1, 2.5 * factor + 1}));
}

INSTANTIATE_TEST_SUITE_P(, Released, testing::Values("reference", "cpu", "vulkan", "gl", "gles2"),
                         [](const auto& test) { return test.param; });

}  // namespace
