// Whole numbers that f32, or 32 bits, cannot hold.
#include <polykern/pipeline.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/core/ops/operations.hpp"

namespace {

using Unsigned = std::vector<std::uint64_t>;

/// Nanoseconds since 1970, beyond what a double holds.
constexpr std::int64_t kTimestamp = 1'700'000'000'000'000'001;

TEST_P(Operations, SumsOfIntegersHave64Bits) {
  const std::size_t pixels = is("cpu") || is("vulkan") ? 1920 * 1080 : 70'001;
  const pk::Tensor frame = device().tensor(std::vector<std::uint16_t>(pixels, 65535));
  EXPECT_EQ(pk::sum(frame).item<std::uint64_t>(), pixels * 65535);
  EXPECT_TRUE(holds(pk::mean(frame), {{}, DType::f32, {65535}}));
  const pk::Tensor large = tensor({{3}, DType::i32, {-2147483648, -2147483647, 1}});
  EXPECT_TRUE(holds(pk::scan(large), {{3}, DType::i64, {-2147483648, -4294967295, -4294967294}}));

  Longs terms(draws() ? 40 : 5000, kTimestamp / 1000);
  const pk::Tensor running = pk::scan(device().tensor(terms));
  std::partial_sum(terms.begin(), terms.end(), terms.begin());
  EXPECT_EQ(longs(running), terms);
}

TEST_P(Operations, ASumThatDoesNotFit64BitsIsAnError) {
  EXPECT_EQ(longs(pk::sum(device().tensor(Longs{INT64_MAX, INT64_MAX, INT64_MIN, 0}))), Longs{INT64_MAX - 1});
  EXPECT_ERROR(InvalidError, "sum: the result does not fit i64", pk::sum(device().tensor(Longs{0, INT64_MIN, 0, -1})));
  EXPECT_ERROR(InvalidError, "does not fit u64", pk::sum(device().tensor(Unsigned{UINT64_MAX, 1})));
  const pk::Tensor large = device().tensor(Longs{INT64_MAX - 1, 1, 1});
  EXPECT_EQ(longs(pk::scan(large, {.exclusive = true})), (Longs{0, INT64_MAX - 1, INT64_MAX}));
  EXPECT_ERROR(InvalidError, "scan: the result does not fit i64", pk::scan(large));
}

TEST_P(Operations, TheMeanOfLargeIntegersIsTheNearestDouble) {
  Array array = wild({40, 7}, DType::i32);
  std::fill_n(array.numbers.begin(), 14, 0);
  array.numbers[0] = -1;
  EXPECT_TRUE(holds(pk::mean(tensor(array), 1), along(array, 1, DType::f64, true, [](const Numbers& line) {
                      return Numbers{std::accumulate(line.begin(), line.end(), 0.0) / 7};
                    })));
  EXPECT_EQ(pk::mean(device().tensor(Longs(20, -kTimestamp))).item<double>(), static_cast<double>(-kTimestamp));
  EXPECT_EQ(pk::mean(device().tensor(Unsigned(3, UINT64_MAX))).item<double>(), 0x1p64);
  EXPECT_TRUE(holds(pk::mean(tensor({{0}, DType::i32, {}})), {{}, DType::f64, {kNaN}}));
}

TEST_P(Operations, StandardizeSubtractsBeforeItRounds) {
  const pk::Tensor seconds = tensor({{3}, DType::u32, {1700000001, 1699999998, 1700000004}});
  const auto gives = [](const pk::Tensor& result, const Numbers& numbers) {
    return holds(result, {{numbers.size()}, DType::f32, numbers});
  };
  EXPECT_TRUE(gives(pk::standardize(seconds, 1700000000, 1), {1, -2, 4}));
  EXPECT_TRUE(gives(pk::standardize(seconds, 1700000000.5, 0.25), {2, -10, 14}));
  EXPECT_TRUE(gives(pk::standardize(seconds, -kInfinity, 2), Numbers(3, kInfinity)));
  EXPECT_TRUE(gives(pk::standardize(seconds, kNaN, 2), Numbers(3, kNaN)));
  EXPECT_TRUE(gives(pk::standardize(seconds, pk::mean(seconds), 3), {0, -1, 1}));
  const pk::Tensor pair = tensor({{1, 2}, DType::u32, {1700000001, 1700000002}});
  const pk::Tensor halfway = pk::transpose(pk::reshape(pk::mean(pair), {1, 1}));
  EXPECT_TRUE(holds(pk::standardize(pair, halfway, 1), {{1, 2}, DType::f32, {-0.5, 0.5}}));
  EXPECT_TRUE(gives(pk::standardize(seconds, tensor({{}, DType::f32, {1700000000}}), 1), {1, -2, 4}));
  EXPECT_TRUE(gives(pk::standardize(tensor({{2}, DType::f32, {-0x1p30, 0.5}}), -1073741825, 1), {1, 0x1p30}));
  EXPECT_TRUE(gives(pk::standardize(tensor({{3}, DType::i32, {-3, 0, 2}}), -0.75, 1), {-2.25, 0.75, 2.75}));
  EXPECT_TRUE(gives(pk::standardize(tensor({{2}, DType::u16, {60000, 60001}}), 60000 + 0x1p-10, 0x1p-10), {-1, 1023}));
  const pk::Tensor timestamps = device().tensor(Longs{kTimestamp + 3, kTimestamp - 5});
  EXPECT_TRUE(gives(pk::standardize(timestamps, kTimestamp, 1), {3, -5}));
  EXPECT_TRUE(gives(pk::standardize(timestamps, pk::min(timestamps), 2), {4, 0}));
}

TEST_P(Operations, WholeOperandsGiveATypeThatHoldsTheAnswer) {
  const pk::Tensor words = tensor({{2}, DType::u16, {65535, 1}});
  EXPECT_TRUE(holds(pk::affine(2, words, -1), {{2}, DType::f32, {131069, 1}}));
  EXPECT_TRUE(holds(pk::affine(1001, words, 0), {{2}, DType::i32, {65600535, 1001}}));
  const pk::Tensor seconds = tensor({{2}, DType::i32, {1700000001, -5}});
  EXPECT_TRUE(holds(pk::affine(1000.0, seconds, 1), {{2}, DType::i64, {1700000001001, -4999}}));
  EXPECT_TRUE(holds(pk::axpy(-1, words, seconds), {{2}, DType::i64, {1699934466, -6}}));
  EXPECT_TRUE(holds(pk::clamp(seconds, 0.0, kInfinity), {{2}, DType::i32, {1700000001, 0}}));
  EXPECT_TRUE(holds(pk::clamp(seconds, tensor({{}, DType::u32, {7}})), {{2}, DType::i64, {1700000001, 7}}));
  EXPECT_EQ(longs(pk::clamp(device().tensor(Unsigned{0, UINT64_MAX}), -1, kTimestamp)), (Longs{0, kTimestamp}));

  const Array a = wild({3, 300}, DType::u8);
  const Array b = wild({300, 2}, DType::i32);
  const Array product = matrix(3, 2, DType::i64, [&](Index row, Index column) {
    double total = 3;
    for (Index k = 0; k < 300; ++k) total -= a.at(row, k) * b.at(k, column);
    return total;
  });
  EXPECT_TRUE(holds(pk::gemm(-1, tensor(a), tensor(b), 3, 1), product));
}

TEST_P(Operations, ArithmeticThatLeavesI64IsAnError) {
  const pk::Pipeline scale([](const pk::Tensor& x, const pk::Argument& by) { return pk::affine(by, x, -kTimestamp); });
  const pk::Tensor timestamps = device().tensor(Longs{kTimestamp, 0});
  EXPECT_EQ(longs(scale(timestamps, 6)), (Longs{5 * kTimestamp, -kTimestamp}));
  EXPECT_ERROR(InvalidError, "affine: the result does not fit i64", scale(timestamps, 7));
  const pk::Tensor least = tensor({{2, 2}, DType::i32, Numbers(4, -2147483648)});
  EXPECT_EQ(longs(pk::gemm(-1, least, least)), Longs(4, INT64_MIN));
  EXPECT_ERROR(InvalidError, "gemm: the result does not fit i64", pk::gemm(1, least, least));
}

TEST_P(Operations, ReduceGivesJavaScriptsWholeNumbers) {
  const auto reduced = [](const pk::Tensor& given, const char* function) {
    return pk::reduce(given, device().kernel(function));
  };
  Array factors{{40}, DType::u8, Numbers(40, 1)};
  std::iota(factors.numbers.begin() + 22, factors.numbers.end(), 1);
  EXPECT_TRUE(holds(reduced(tensor(factors), "(a, b) => a * b"), {{}, DType::f64, {6402373705728000}}));  // 18!
  const pk::Tensor large = tensor({{3}, DType::i32, {2147483647, 2147483646, -4}});
  EXPECT_TRUE(holds(reduced(large, "(a, b) => a + b"), {{}, DType::f64, {4294967289}}));
  EXPECT_TRUE(holds(reduced(large, "(a, b) => Math.max(a, b)"), {{}, DType::i32, {2147483647}}));
  EXPECT_TRUE(holds(reduced(large, "(a, b) => a ^ b"), {{}, DType::i32, {-3}}));
  EXPECT_EQ(reduced(device().tensor(Longs{kTimestamp / 1000, 1}), "(a, b) => a + b").item<Index>(),
            (kTimestamp / 1000) + 1);
  EXPECT_EQ(reduced(device().tensor(Longs{kTimestamp, kTimestamp + 2}), "(a, b) => a > b ? a : b").item<Index>(),
            kTimestamp + 2);
}

TEST_P(Operations, OrderAndBinsSeeEveryBit) {
  Unsigned keys(600);
  for (std::size_t place = 0; place < keys.size(); ++place) keys[place] = (place * 0x9E3779B97F4A7C15) >> (place % 3);
  const pk::Tensor given = device().tensor(keys);
  EXPECT_EQ(pk::argmax(given).item<Index>(), std::ranges::max_element(keys) - keys.begin());
  std::ranges::sort(keys);
  EXPECT_EQ(pk::sort(given).to_vector<std::uint64_t>(), keys);
  EXPECT_EQ(pk::min(device().tensor(Unsigned(3, UINT64_MAX))).item<std::uint64_t>(), UINT64_MAX);

  const pk::Tensor timestamps = device().tensor(Longs{kTimestamp, kTimestamp + 1, kTimestamp + 4, kTimestamp + 1});
  EXPECT_EQ(longs(pk::histogram(timestamps, {.bins = 4})), (Longs{1, 2, 0, 1}));
  EXPECT_EQ(longs(pk::max_pool(pk::reshape(timestamps, {2, 2}))), Longs{kTimestamp + 4});
  EXPECT_EQ(longs(pk::compact(timestamps, device().tensor(Longs{0, 0, INT64_MIN, 0}))), Longs{kTimestamp + 4});
}

}  // namespace
