// What NumPy cannot judge of the element-wise operations. tests/numpy holds their numbers.
#include <polykern/device.hpp>
#include <polykern/pipeline.hpp>

#include <numeric>

#include "tests/core/ops/operations.hpp"

namespace {

using Wholes = std::vector<std::int64_t>;

Wholes wholes_in(const pk::Tensor& tensor) { return tensor.to_vector<std::int64_t>(); }

TEST(Operators, EachIsItsFunction) {
  const pk::Tensor a = pk::Device({.backend = "reference"}).tensor(std::vector{-7, 0, 3});
  const auto check = [&](const pk::Tensor& got, const Wholes& wanted) { EXPECT_EQ(wholes_in(got), wanted); };
  check(1 + a * 2 - a, {-6, 1, 4});
  check(a / 0.5, {-14, 0, 6});
  check(a % 4, {1, 0, 3});
  check((a & 6) | (a ^ 1), {-8, 1, 2});
  check((a << 2) >> 1, {-14, 0, 6});
  check(-a + (+a * 2) + ~a, {-1, -1, -1});
  check((a == 0) + (2 * (3 != a)), {2, 3, 0});
  check((a < 0) + (2 * (a <= 0)) + (4 * (a > 0)) + (8 * (a >= 0)), {3, 10, 12});
  check((a && a > 0) + (2 * (a || false)) + (4 * !a), {2, 4, 3});
  check(a + std::vector{1, 2, 3}, {-6, 2, 6});
  pk::Tensor x = a;
  check(x += 9, {2, 9, 12});
  check(x -= 1, {1, 8, 11});
  check(x *= 3, {3, 24, 33});
  check(x %= 10, {3, 4, 3});
  check(x <<= 3, {24, 32, 24});
  check(x >>= 1, {12, 16, 12});
  check(x |= 5, {13, 21, 13});
  check(x &= 28, {12, 20, 12});
  check(x ^= 6, {10, 18, 10});
  check(x /= 2, {5, 9, 5});
  check(a, {-7, 0, 3});
}

TEST_P(Operations, AnUpdateShowsOnlyThroughItsOwnHandle) {
  std::vector<float> numbers(40000);
  std::iota(numbers.begin(), numbers.end(), 0.0F);
  const auto last = [](const pk::Tensor& tensor) { return tensor.to_vector<float>().back(); };
  pk::Tensor x = device().tensor(numbers, {200, 200});
  x += 1;  // Nothing else holds it.
  const pk::Tensor handle = x;
  x += 1;
  const pk::Tensor clone = x.clone();
  x += 1;
  const pk::Tensor row = pk::reshape(x, {40000});
  x += x;
  x -= device().tensor(std::vector<float>(200, 4));
  EXPECT_EQ((std::vector{last(handle), last(clone), last(row), last(x)}),
            (std::vector<float>{40000, 40001, 40002, 80000}));

  pk::Tensor borrowed = device().borrow(numbers);
  borrowed *= 2;
  EXPECT_EQ(last(borrowed), 79998);
  EXPECT_EQ(numbers.back(), 39999);
}

TEST_P(Operations, AnIntegerThatDoesNotFitIsAnErrorWhenItIsRead) {
  const pk::Tensor large = device().tensor(std::vector{1, INT32_MAX});
  const pk::Tensor sum = large + 1;
  EXPECT_EQ(sum.shape(), pk::Shape{2});
  EXPECT_THROW(std::ignore = sum.to_vector<int>(), pk::InvalidError);
  EXPECT_THROW(std::ignore = (sum - 1).to_vector<int>(), pk::InvalidError);
  EXPECT_EQ(wholes_in(large - 1), (Wholes{0, INT32_MAX - 1}));
  sum.write(std::vector{1, 2});
  EXPECT_EQ(wholes_in(sum), (Wholes{1, 2}));

  const pk::Pipeline there_and_back([](const pk::Tensor& x, const pk::Argument& step) { return x + step - step; });
  EXPECT_EQ(wholes_in(there_and_back(device().tensor(std::vector{1, 2}), 5)), (Wholes{1, 2}));
  EXPECT_THROW(std::ignore = there_and_back(large, 5).to_vector<int>(), pk::InvalidError);
}

TEST_P(Operations, ArithmeticThatCannotOverflowIsFused) {
  const pk::Pipeline shade([](const pk::Tensor& bytes) { return pk::where(bytes > 9, bytes * 3, -bytes) / 2 + 0.5; });
  EXPECT_EQ(shade(device().tensor(std::vector<std::uint8_t>{3, 255})).to_vector<float>(),
            (std::vector<float>{-1, 383}));
  EXPECT_EQ(shade.launches(), 1);
}

TEST_P(Operations, AFusedOverflowSpoilsOnlyItsOwnResult) {
  const pk::Pipeline both(
      [](const pk::Tensor& x) { return std::vector{((x * 1000) + 1) % 7, pk::floor_divide(x, 2) - 1}; });
  std::vector<pk::Tensor> results = both.results(device().tensor(std::vector{3, 8}));
  EXPECT_EQ(wholes_in(results[0]), (Wholes{5, 0}));
  EXPECT_EQ(both.launches(), is("scheduled") ? 2 : 1);  // That plugin gives one output a launch.

  const pk::Pipeline two([](const pk::Tensor& x) { return std::vector{x * 1000, x - 1}; });
  results = two.results(device().tensor(std::vector{3, 8000000}));
  EXPECT_THROW(wholes_in(results[0]), pk::InvalidError);
  EXPECT_EQ(wholes_in(results[1]), (Wholes{2, 7999999}));
}

TEST_P(Operations, AReplayComputesWithTheNumbersThatItIsGiven) {
  const pk::Pipeline scale(
      [](const pk::Tensor& x, const pk::Argument& factor) { return pk::where(x > factor, x * factor, 0); });
  const pk::Tensor x = device().tensor(std::vector{2, 2000000000});
  EXPECT_EQ(scale(x, 0.5).to_vector<float>(), (std::vector<float>{1, 1e9F}));
  EXPECT_EQ(scale(x, 1.9999999999).to_vector<float>(), (std::vector<float>{4, 4e9F}));
  EXPECT_EQ(scale(x, 1e9).to_vector<float>(), (std::vector<float>{0, 2e18F}));
  EXPECT_THROW(std::ignore = scale(x, 1000000000).to_vector<float>(), pk::InvalidError);
}

TEST_P(Operations, ANumberGivesAReplayTheTypeThatItGivesACall) {
  const pk::Pipeline flipped([](const pk::Tensor& bytes, const pk::Argument& mask) { return ~(bytes ^ mask); });
  const pk::Tensor five = device().tensor(std::vector<std::uint8_t>{5});
  EXPECT_EQ(wholes_in(flipped(five, 1)), Wholes{251});
  EXPECT_EQ(wholes_in(flipped(five, 255)), Wholes{5});
  EXPECT_EQ(wholes_in(flipped(five, 256)), Wholes{65535 - 261});
}

TEST_P(Operations, AllReadersInAPipelineSeeTheSameNumbers) {
  const pk::Pipeline above_least([](const pk::Tensor& x) {
    const pk::Tensor t = (x * 0.3F) + 0.1F;
    return t - pk::min(t, {.axes = {0}, .keep = true});
  });
  const pk::Tensor gaps = above_least(device().uniform({1100, 40}, {.seed = 1}));
  EXPECT_EQ(pk::min(gaps, 0).to_vector<float>(), std::vector<float>(40, 0));
}

TEST_P(Operations, AnUpdateHasThePrecisionOfASum) {
  if (!has_doubles()) GTEST_SKIP() << "it declines double precision";
  pk::Tensor halves = device().kernel("a => a[this.thread.x] / 2")(device().arange(10000));
  halves += device().full({10000}, 0.1, pk::DType::f64);
  EXPECT_EQ(device().kernel("a => a[this.thread.x] / 3")(halves)[0].item<double>(), 0.1 / 3);
}

TEST(Operators, IntegersAreComparedExactlyWithARangeOfDoubles) {
  const pk::Tensor wholes = pk::Device({.backend = "reference"}).tensor({1, 16777217});
  const std::vector doubles{1.0000000001, 16777217.0};
  EXPECT_EQ(wholes_in(wholes == doubles), (Wholes{0, 1}));
  const pk::Pipeline same([](const pk::Tensor& a, const pk::Argument& b) { return a == b; });
  EXPECT_EQ(wholes_in(same(wholes, doubles)), (Wholes{0, 1}));
}

TEST_P(Operations, WholeNumbersOf64BitsAreOperands) {
  const pk::Tensor bits = device().tensor(std::vector<std::uint64_t>{1, UINT64_MAX});
  EXPECT_EQ((bits ^ UINT64_MAX).to_vector<std::uint64_t>(), (std::vector<std::uint64_t>{UINT64_MAX - 1, 0}));
  EXPECT_EQ(wholes_in(INT64_MAX < bits), (Wholes{0, 1}));
  EXPECT_EQ(wholes_in(bits > INT64_MIN), (Wholes{1, 1}));
}

TEST(Mistakes, AHandleWithoutATensorSaysSo) {
  pk::Results results;
  EXPECT_FALSE(results.map["a"].has_value());
  EXPECT_THROW(std::ignore = results.result.item<float>(), pk::InvalidError);
  EXPECT_THROW(std::ignore = results.result + 1, pk::InvalidError);
  EXPECT_THROW(results.result += 1, pk::InvalidError);
  EXPECT_THROW(std::ignore = pk::sum(results.result), pk::InvalidError);
  EXPECT_THROW(pk::Device({.backend = "reference"}).kernel("a => a", {.output = {.x = 1}})(results.result),
               pk::InvalidError);
}

}  // namespace
