#include <polykern/pipeline.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/core/ops/operations.hpp"

namespace {

TEST(Mistakes, BracesKeepTheirShapeAndType) {
  const pk::Device device = reference();
  EXPECT_TRUE(holds(device.tensor({1.F, 2.F}), {{2}, DType::f32, {1, 2}}));
  EXPECT_TRUE(holds(device.tensor({7}), {{1}, DType::i32, {7}}));
  EXPECT_TRUE(holds(device.tensor(0.1), {{}, DType::f64, {0.1}}));
  EXPECT_TRUE(holds(device.tensor({{1}, {2}}), {{2, 1}, DType::i32, {1, 2}}));
  EXPECT_TRUE(holds(device.tensor({{{1, 2.5F}}}), {{1, 1, 2}, DType::f32, {1, 2.5}}));
  EXPECT_TRUE(holds(device.tensor({true, false}), {{2}, DType::boolean, {1, 0}}));
  EXPECT_TRUE(holds(device.tensor({-1, 3'000'000'000U}), {{2}, DType::i64, {-1, 3e9}}));
  EXPECT_TRUE(holds(device.tensor({}), {{0}}));
  EXPECT_TRUE(holds(device.tensor({{}, {}}), {{2, 0}}));
  EXPECT_TRUE(holds(device.tensor({1, 2}, {2, 1}), {{2, 1}, DType::i32, {1, 2}}));
  EXPECT_TRUE(holds(device.tensor({1, 2}, DType::u8), {{2}, DType::u8, {1, 2}}));
  EXPECT_TRUE(holds(device.tensor(Ints{1, 2}, DType::f32), {{2}, DType::f32, {1, 2}}));
  EXPECT_TRUE(holds(device.tensor(Floats{3}, {}), {{}, DType::f32, {3}}));
  EXPECT_ERROR(InvalidError, "one row has length 2 and another 1", device.tensor({{1, 2}, {3}}));
  EXPECT_ERROR(InvalidError, "a number and an array side by side", device.tensor({{1, 2}, 3}));
  EXPECT_ERROR(InvalidError, "a number and an array side by side", device.tensor({1, {2, 3}}));
  EXPECT_ERROR(InvalidError, "the shape [3] has 3 elements, not 2", device.tensor({1, 2}, {3}));
}

TEST(Mistakes, ANumberThatTheTypeCannotHoldMakesNoTensor) {
  const pk::Device device = reference();
  EXPECT_ERROR(InvalidError, "tensor: u8 cannot hold 256", device.tensor({1, 256}, DType::u8));
  EXPECT_ERROR(InvalidError, "full: i32 cannot hold 2.5", device.full({9000}, 2.5, DType::i32));
  EXPECT_ERROR(InvalidError, "full: f32 cannot hold 1e+300", device.full({2}, 1e300));
  EXPECT_ERROR(InvalidError, "full: f32 cannot hold 16777217", device.full({2}, 16777217, DType::f32));
  EXPECT_ERROR(InvalidError, "full_like: bool cannot hold 2", pk::full_like(device.tensor({true}), 2));
  EXPECT_ERROR(InvalidError, "arange: i8 cannot hold 128", device.arange(129, DType::i8));
  EXPECT_ERROR(InvalidError, "linspace: i32 cannot hold a step of 0.5", device.linspace(0, 1, 3, DType::i32));
  EXPECT_ERROR(InvalidError, "arange: the step is 0", device.arange(0, 1, 0));
  EXPECT_ERROR(InvalidError, "arange: it takes finite numbers", device.arange(kNaN));
  EXPECT_ERROR(InvalidError, "arange: it would have 10000000000 elements", device.arange(1e10));
  EXPECT_ERROR(InvalidError, "uniform: the range from 1 to 1 must rise", device.uniform({2}, {.low = 1}));
  EXPECT_ERROR(InvalidError, "normal: it gives f32 or f64, not i32", device.normal({2}, {.dtype = DType::i32}));
}

TEST_P(Operations, ALargeTensorIsFilledExactlyInAnyType) {
  const Index large = (Index{1} << 62) + 1;
  EXPECT_EQ(longs(device().full({3, 1500}, -large)), Longs(4500, -large));
  EXPECT_TRUE(
      holds(device().ones({2, 3, 5, 7, 23}, DType::boolean), {{2, 3, 5, 7, 23}, DType::boolean, Numbers(4830, 1)}));
  EXPECT_TRUE(holds(device().full({5000}, 0.1, DType::f64), {{5000}, DType::f64, Numbers(5000, 0.1)}));
  EXPECT_TRUE(std::signbit(floats(device().full({5000}, -0.0)).back()));
}

TEST_P(Operations, WholeStepsAreExactToTheEndsOfTheirType) {
  const Index large = (Index{1} << 62) + 1;
  EXPECT_EQ(longs(device().arange(large, -large, -large)), (Longs{large, 0}));
  EXPECT_TRUE(
      holds(device().arange(INT32_MIN, Index{INT32_MAX} + 1, UINT32_MAX), {{2}, DType::i32, {INT32_MIN, INT32_MAX}}));
  EXPECT_TRUE(holds(device().arange(255, -1, -85, DType::u8), {{4}, DType::u8, {255, 170, 85, 0}}));
}

TEST_P(Operations, FractionalStepsRoundOnlyOnce) {
  EXPECT_EQ(floats(device().linspace(-1, 1, 11)), (Floats{-1, -.8F, -.6F, -.4F, -.2F, 0, .2F, .4F, .6F, .8F, 1}));
  EXPECT_EQ(floats(device().linspace(1e-30, 1e30, 3)), (Floats{1e-30F, 5e29F, 1e30F}));
  EXPECT_EQ(floats(device().arange(0.F, .3F, .1F)), (Floats{0, .1F, .2F}));
  const Floats many = floats(device().linspace(-3, 7, 100'001));
  for (std::size_t at = 0; at < many.size(); at += 97)
    ASSERT_FLOAT_EQ(many[at], static_cast<float>((static_cast<double>(at) - 30'000) / 1e4));
}

TEST_P(Operations, ASeedGivesTheSameNumbersOnEveryBackend) {
  const pk::UniformOptions range{.low = -0.3, .high = 7.1, .seed = 5};
  const Floats even = floats(device().uniform({3, 7, 11}, range));
  EXPECT_EQ(even, floats(reference().uniform({3, 7, 11}, range)));
  EXPECT_NE(even, floats(device().uniform({3, 7, 11}, {.low = -0.3, .high = 7.1, .seed = 6})));
  const Floats bell = floats(device().normal({999}, {.seed = 5}));
  const Floats expected = floats(reference().normal({999}, {.seed = 5}));
  for (std::size_t at = 0; at < bell.size(); ++at) ASSERT_NEAR(bell[at], expected[at], 1e-5);
}

TEST_P(Operations, UniformNeverGivesItsUpperBound) {
  EXPECT_EQ(floats(device().uniform({3, 7, 11}, {.low = 0x1p23, .high = 0x1p23 + 1})), Floats(231, 0x1p23F));
}

TEST(Mistakes, RandomNumbersHaveTheMomentsOfTheirDistribution) {
  const auto moment = [](const pk::Tensor& tensor, double center, int power) {
    const Numbers all = tensor.to_vector<double>();
    const auto term = [&](double number) { return std::pow(number - center, power); };
    return std::transform_reduce(all.begin(), all.end(), 0.0, std::plus(), term) / static_cast<double>(all.size());
  };
  for (const DType dtype : {DType::f32, DType::f64}) {
    // Each tolerance is five standard errors.
    const pk::Tensor even = reference().uniform({100, 100}, {.low = 2, .high = 4, .seed = 1, .dtype = dtype});
    EXPECT_NEAR(moment(even, 3, 1), 0, 0.03);
    EXPECT_NEAR(moment(even, 3, 2), 1.0 / 3, 0.015);
    const pk::Tensor bell = reference().normal({100, 100}, {.mean = 3, .deviation = 2, .seed = 1, .dtype = dtype});
    EXPECT_NEAR(moment(bell, 3, 1), 0, 0.1);
    EXPECT_NEAR(moment(bell, 3, 2), 4, 0.3);
    EXPECT_NEAR(moment(bell, 3, 4), 48, 8);
  }
}

TEST_P(Operations, WithoutASeedEachCallAndEachReplayDrawsAnew) {
  EXPECT_NE(floats(device().uniform({3, 7, 11})), floats(device().uniform({3, 7, 11})));
  const pk::Pipeline draw(
      [&] { return std::vector{device().uniform({9}), device().uniform({9}), device().uniform({9}, {.seed = 1})}; });
  const std::vector<pk::Tensor> first = draw.results();
  const std::vector<pk::Tensor> second = draw.results();
  EXPECT_NE(floats(first[0]), floats(first[1]));
  EXPECT_NE(floats(first[0]), floats(second[0]));
  EXPECT_EQ(floats(second[2]), floats(device().uniform({9}, {.seed = 1})));
}

TEST_P(Operations, NewTensorsFuseWithWhatReadsThem) {
  const pk::Pipeline sum([&](const pk::Tensor& x) {
    return pk::axpy(1, pk::axpy(2, device().eye(2), pk::full_like(x, 0.5)), pk::axpy(1, x, device().linspace(0, 1, 2)));
  });
  EXPECT_EQ(floats(sum(device().tensor({{1.F, 2.F}, {3.F, 4.F}}))), (Floats{3.5, 3.5, 3.5, 7.5}));
  EXPECT_EQ(sum.launches(), 1);
}

TEST_P(Operations, ZerosAreFreshForEachReplayToWriteTo) {
  if (draws()) GTEST_SKIP() << "fragment shaders cannot write to an argument";
  const pk::Kernel count =
      device().kernel("(keys, bins) => { Atomics.add(bins, keys[this.thread.x], 1); }", {.writable = {"bins"}});
  const pk::Pipeline tally([&](const pk::Tensor& keys) {
    const pk::Tensor bins = device().zeros({3}, DType::i32);
    const pk::Tensor untouched = device().zeros({3}, DType::i32);
    count(keys, bins);
    return std::vector{bins, untouched};
  });
  for (int replay = 0; replay < 2; ++replay) {
    const std::vector<pk::Tensor> results = tally.results(device().tensor({2, 0, 2}));
    EXPECT_EQ(ints(results[0]), (Ints{1, 0, 2}));
    EXPECT_EQ(ints(results[1]), (Ints{0, 0, 0}));
  }
}

}  // namespace
