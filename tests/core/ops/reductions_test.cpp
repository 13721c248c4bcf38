#include <polykern/lambda.hpp>
#include <polykern/pipeline.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/core/ops/operations.hpp"

namespace {

Numbers total(const Numbers& line) { return {std::accumulate(line.begin(), line.end(), 0.0)}; }

/// The first NaN, or else the first extreme.
std::size_t place_of(const Numbers& line, bool least) {
  std::size_t best = 0;
  for (std::size_t at = 1; at < line.size() && !std::isnan(line[best]); ++at) {
    if (std::isnan(line[at]) || (least ? line[at] < line[best] : line[at] > line[best])) best = at;
  }
  return best;
}

TEST_P(Operations, SumAddsEveryType) {
  for (const DType dtype : types()) {
    const Array array = small({awkward(3), awkward(draws() ? 2000 : 9000)}, dtype);
    EXPECT_TRUE(holds(pk::sum(tensor(array)), along(flat(array), 0, summed(dtype), true, total)));
  }
}

TEST_P(Operations, SumAndMeanGoAlongEachAxis) {
  for (const pk::Shape& shape : {pk::Shape{awkward(5), 128 + awkward(900), 3}, pk::Shape{130, 2, 1, 33}}) {
    const Array array = small(shape);
    for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
      const int from_last = static_cast<int>(axis) - static_cast<int>(shape.rank());
      EXPECT_TRUE(holds(pk::sum(tensor(array), from_last), along(array, axis, DType::f32, true, total)));
    }
  }
  const Array bytes = wild({256, 3}, DType::u8);
  EXPECT_TRUE(holds(pk::mean(tensor(bytes), 0), along(bytes, 0, DType::f32, true, [](const Numbers& line) {
                      return Numbers{total(line)[0] / 256};
                    })));
}

TEST_P(Operations, LongRowsAreReducedEachByItself) {
  const Array array = small({3, 16'385 + awkward(2000)}, DType::i32);
  const pk::Tensor rows = tensor(array);
  EXPECT_TRUE(holds(pk::sum(rows, 1), along(array, 1, DType::i64, true, total)));
  Array peaks = array;
  for (const Index place : {Index{16'384}, array.shape[1] + 77, (3 * array.shape[1]) - 1}) {
    peaks.numbers[static_cast<std::size_t>(place)] = 10;
  }
  const pk::Pipeline highest([](const pk::Tensor& given) { return pk::argmax(given, 1); });
  EXPECT_TRUE(holds(highest(tensor(peaks)), {{3}, DType::i32, {16'384, 77, static_cast<double>(array.shape[1] - 1)}}));
}

TEST_P(Operations, ASumOfFractionsLosesAlmostNothing) {
  // Added one by one, equal terms err by 1%, and small ones after a large one are lost altogether.
  const std::size_t count = draws() || is("scheduled") || is("reference") ? 100'003 : 3'000'017;
  Floats terms(count, 0.1F);
  EXPECT_NEAR(pk::sum(device().tensor(terms)).item<double>() / (static_cast<double>(count) * 0.1F), 1, 2e-7);
  terms.assign(count, 0x1p-28F);
  terms[0] = 1;
  EXPECT_NEAR(pk::sum(device().tensor(terms)).item<double>(), 1 + (static_cast<double>(count - 1) * 0x1p-28), 2e-7);
  terms[77] = static_cast<float>(-kInfinity);
  EXPECT_EQ(pk::sum(device().tensor(terms)).item<double>(), -kInfinity);
  terms[5000] = static_cast<float>(kInfinity);
  EXPECT_TRUE(std::isnan(pk::sum(device().tensor(terms)).item<double>()));
}

TEST_P(Operations, NoElementsSumToZeroAndHaveNoMean) {
  const pk::Tensor none = tensor({{2, 0}, DType::f32, {}});
  EXPECT_TRUE(holds(pk::sum(none, 1), {{2}, DType::f32, {0, 0}}));
  EXPECT_TRUE(holds(pk::mean(none), {{}, DType::f32, {kNaN}}));
  EXPECT_TRUE(holds(pk::max(none, 0), {{0}, DType::f32, {}}));
}

TEST_P(Operations, ALaneWithoutElementsNeverHoldsTheExtreme) {
  for (const DType dtype : {DType::i8, DType::i16}) {
    if (draws() && dtype == DType::i16) continue;
    const auto all = [&](double number) { return tensor({{4097}, dtype, Numbers(4097, number)}); };
    EXPECT_EQ(pk::min(all(5)).item<int>(), 5);
    EXPECT_EQ(pk::max(all(-5)).item<int>(), -5);
    EXPECT_EQ(pk::argmin(all(127)).item<int>(), 0);
  }
}

TEST_P(Operations, ExtremesAreTheFirstNaNOrElseTheFirstOfTheirTies) {
  bool least = false;
  std::vector<DType> all = types();
  all.insert(all.begin(), DType::f32);
  for (const DType dtype : all) {
    for (const bool whole : {true, false}) {
      // With few elements a line, only some lines have a NaN.
      const Array array =
          whole ? wild({128 + awkward(5000)}, dtype, false) : wild({2, 128 + awkward(100), awkward(40)}, dtype);
      const std::optional<int> axis = whole ? std::nullopt : std::optional(1);
      const auto expected = [&](DType type, bool place) {
        return along(array, whole ? 0 : 1, type, true, [&](const Numbers& line) {
          return Numbers{place ? static_cast<double>(place_of(line, least)) : line[place_of(line, least)]};
        });
      };
      const pk::Tensor given = tensor(array);
      EXPECT_TRUE(holds(least ? pk::min(given, axis) : pk::max(given, axis), expected(dtype, false)));
      EXPECT_TRUE(holds(least ? pk::argmin(given, axis) : pk::argmax(given, axis), expected(DType::i32, true)));
    }
    least = !least;
  }
}

TEST_P(Operations, ReduceKeepsTheOrderOfAFunctionThatDoesNotCommute) {
  Array array = small({3, 33 + awkward(3000)}, DType::i16);
  for (double& number : array.numbers) number = between(0, 50) == 0 ? number : 0;
  const auto last_set = [](const Numbers& line) {
    const auto found = std::ranges::find_if(line.rbegin(), line.rend(), [](double number) { return number != 0; });
    return Numbers{found != line.rend() ? *found : 0};
  };
  const pk::Kernel later =
      device().kernel("(a, b) => { const seen = [0, 0]; seen[b === 0 ? 0 : 1] += 1; return seen[1] ? b : a; }");
  EXPECT_TRUE(holds(pk::reduce(tensor(array), later, 1), along(array, 1, DType::i32, true, last_set)));
  EXPECT_TRUE(holds(pk::reduce(tensor(array), later, 0), along(array, 0, DType::i32, true, last_set)));
}

TEST_P(Operations, ReduceTakesALambda) {
  const pk::Kernel times = device().kernel([](pk::Thread, pk::Float a, pk::Float b) { return a * b; });
  Floats factors(100, 1);
  factors[0] = -3;
  factors[50] = 0.5F;
  factors[99] = 7;
  EXPECT_EQ(pk::reduce(device().tensor(factors), times).item<float>(), -10.5F);
}

}  // namespace
