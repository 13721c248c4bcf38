// Scan, sort, compact and histogram.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "tests/core/ops/operations.hpp"

namespace {

Numbers inclusive(Numbers line) {
  std::partial_sum(line.begin(), line.end(), line.begin());
  return line;
}

Numbers exclusive(Numbers line) {
  std::exclusive_scan(line.begin(), line.end(), line.begin(), 0.0);
  return line;
}

bool before(double one, double other) { return one < other || (std::isnan(other) && !std::isnan(one)); }

Numbers order(const Numbers& line) {
  Numbers places(line.size());
  std::iota(places.begin(), places.end(), 0.0);
  const auto at = [&](double place) { return line[static_cast<std::size_t>(place)]; };
  std::ranges::sort(places, [&](double one, double other) {
    return before(at(one), at(other)) || (!before(at(other), at(one)) && one < other);
  });
  return places;
}

Numbers sorted(const Numbers& line) {
  Numbers numbers = order(line);
  for (double& place : numbers) place = line[static_cast<std::size_t>(place)];
  return numbers;
}

TEST_P(Operations, ScanAddsUpEveryType) {
  for (const DType dtype : types()) {
    const Array array = small({awkward(3), awkward(draws() ? 200 : 5000)}, dtype);
    EXPECT_TRUE(holds(pk::scan(tensor(array)), along(flat(array), 0, summed(dtype), false, inclusive)));
  }
}

TEST_P(Operations, ScanCrossesTilesAlongAnyAxis) {
  const Index length = draws() ? 300 : 8192 + awkward(5000);
  for (const auto& [shape, axis] : {std::pair{pk::Shape{2, length}, 1}, {{2, 4097, 3}, 1}, {{5, 7}, 0}, {{0, 3}, 0}}) {
    const Array array = small(shape);
    const auto index = static_cast<std::size_t>(axis);
    EXPECT_TRUE(holds(pk::scan(tensor(array), {.exclusive = true, .axis = axis}),
                      along(array, index, DType::f32, false, exclusive)));
  }
  // The others would take too long over it.
  if (is("cpu") || is("vulkan")) {
    const Array three_levels = small({600'001});
    EXPECT_TRUE(holds(pk::scan(tensor(three_levels)), along(three_levels, 0, DType::f32, false, inclusive)));
  }
}

TEST_P(Operations, ScanRunsDownColumnsOfAnyWidth) {
  std::vector<pk::Shape> shapes{{70, 3, 2}, {1, 131, 67}, {2, 6, 1043}};
  if (is("cpu") || is("vulkan")) shapes.emplace_back(std::vector<std::int64_t>{1, 16'403, 65});
  for (const pk::Shape& shape : shapes) {
    const Array array = small(shape);
    EXPECT_TRUE(holds(pk::scan(tensor(array), {.axis = 1}), along(array, 1, DType::f32, false, inclusive)));
  }
  for (const DType dtype : types()) {
    const Array array = small({133, 67}, dtype);
    EXPECT_TRUE(holds(pk::scan(tensor(array), {.exclusive = true, .axis = 0}),
                      along(array, 0, summed(dtype), false, exclusive)));
  }
}

TEST_P(Operations, ScanOfLongColumnsDoesNotDrift) {
  constexpr Index kRows = 100'000;
  if (!is("cpu")) GTEST_SKIP() << "only a CPU takes a long column in one pass";
  const pk::Tensor tenths = device().tensor(std::vector<float>(2 * kRows, 0.1F), {kRows, 2});
  EXPECT_NEAR(pk::scan(tenths, {.axis = 0}).to_vector<float>().back(), 10'000, 0.01);
}

TEST_P(Operations, ScanLeavesWhatIsAboveAnInfinity) {
  Array array = small({is("cpu") ? 2100 : 20, 67});
  array.numbers[(5 * 67) + 3] = array.numbers[(9 * 67) + 66] = kInfinity;
  array.numbers[(14 * 67) + 3] = -kInfinity;
  EXPECT_TRUE(holds(pk::scan(tensor(array), {.axis = 0}), along(array, 0, DType::f32, false, inclusive)));
}

TEST_P(Operations, ScanLeavesWhatIsBeforeAnInfinity) {
  Array array = small({200});
  array.numbers[100] = kInfinity;
  array.numbers[150] = -kInfinity;
  EXPECT_TRUE(holds(pk::scan(tensor(array), {.exclusive = true}), along(array, 0, DType::f32, false, exclusive)));
}

TEST_P(Operations, SortAndArgsortOrderEveryTypeStablyWithNaNLast) {
  for (const DType dtype : types()) {
    const Array array = wild({awkward(2), 512 + awkward(draws() ? 100 : 2500)}, dtype);
    EXPECT_TRUE(holds(pk::argsort(tensor(array)), along(array, 1, DType::i32, false, order)));
    if (dtype != DType::f32 && dtype != DType::i8) continue;
    EXPECT_TRUE(holds(pk::sort(tensor(array)), along(array, 1, dtype, false, sorted)));
  }
}

TEST_P(Operations, SortTakesShortLinesAlongAnyAxis) {
  for (const pk::Shape& shape : {pk::Shape{3, 2 + awkward(100), 5}, pk::Shape{4, 1}, pk::Shape{2, 0}}) {
    const Array array = wild(shape, DType::f32);
    EXPECT_TRUE(holds(pk::sort(tensor(array), 1), along(array, 1, DType::f32, false, sorted)));
    EXPECT_TRUE(holds(pk::argsort(tensor(array), 1), along(array, 1, DType::i32, false, order)));
  }
}

TEST_P(Operations, SortCrossesTiles) {
  const bool compiled = is("cpu") || is("vulkan");
  const Array array = wild({compiled ? 300'007 : 4099}, DType::u16);
  EXPECT_TRUE(holds(pk::argsort(tensor(array)), along(array, 0, DType::i32, false, order)));
}

TEST_P(Operations, CompactKeepsElementsOrRowsInOrder) {
  const Array array = wild({awkward(draws() ? 100 : 3000), 3}, DType::f32);
  for (const pk::Shape& shape : {array.shape, pk::Shape{array.shape[0]}}) {
    Array mask = shape.rank() == 1 ? small(shape, DType::u8) : wild(shape, DType::f32);
    for (double& flag : mask.numbers) flag = between(0, 2) == 0 ? 0 : flag;
    Array expected;
    for (Index place = 0; place < std::ssize(array.numbers); ++place) {
      if (mask[shape.rank() == 1 ? place / 3 : place] != 0) expected.numbers.push_back(array[place]);
    }
    expected.shape = shape.rank() == 1 ? pk::Shape{expected.numbers.size() / 3, 3} : pk::Shape{expected.numbers.size()};
    EXPECT_TRUE(holds(pk::compact(tensor(array), tensor(mask)), expected));
  }
  const pk::Tensor pair = device().tensor(Floats{1, 2});
  EXPECT_EQ(floats(pk::compact(pair, pair)), (Floats{1, 2}));
  EXPECT_EQ(floats(pk::compact(pair, device().tensor(Floats{0, -0.0F}))), Floats{});
}

TEST_P(Operations, HistogramCountsAsNumPyDoes) {
  for (const DType dtype : types()) {
    Array array = small({awkward(draws() ? 300 : 20'000)}, dtype);
    const Array strays = wild({20}, dtype);
    array.numbers.insert(array.numbers.end(), strays.numbers.begin(), strays.numbers.end());
    const Index bins = awkward(40);
    const double low = static_cast<double>(between(-8, 1)) / 4;
    const double high = low + (static_cast<double>(bins * between(1, 3)) / 8);
    Array expected{{bins}, DType::i32, Numbers(static_cast<std::size_t>(bins))};
    for (const double value : array.numbers) {
      Index bin = bins - 1;
      while (bin > 0 && value < low + (static_cast<double>(bin) * (high - low) / static_cast<double>(bins))) --bin;
      if (value >= low && value <= high) ++expected.numbers[static_cast<std::size_t>(bin)];
    }
    EXPECT_TRUE(holds(pk::histogram(tensor(flat(array)), {.bins = bins, .low = low, .high = high}), expected));
  }
}

TEST_P(Operations, HistogramFindsItsRangeAndKeepsToItsEdges) {
  // The counts are NumPy's.
  const auto counts = [](const Array& array, const pk::HistogramOptions& options) {
    return pk::histogram(tensor(array), options).to_vector<double>();
  };
  EXPECT_EQ(counts({{5}, DType::f32, {0, 0.3, 0.6, 0.7, 1}}, {}), (Numbers{1, 0, 0, 1, 0, 0, 1, 1, 0, 1}));
  EXPECT_EQ(counts({{5}, DType::f32, {7, 7, 7, 7, 7}}, {.bins = 3}), (Numbers{0, 5, 0}));
  EXPECT_EQ(counts({{0}, DType::f32, {}}, {.bins = 2}), (Numbers{0, 0}));
  EXPECT_EQ(counts({{3}, DType::u8, {0, 255, 128}}, {.bins = 4, .low = -512, .high = 512}), (Numbers{0, 0, 3, 0}));
  EXPECT_EQ(counts({{3}, DType::u8, {0, 255, 128}}, {.bins = 2, .low = -9, .high = -1}), (Numbers{0, 0}));
  EXPECT_EQ(counts({{3}, DType::i32, {2000000000, 2000000001, 2000000004}}, {.bins = 4}), (Numbers{1, 1, 0, 1}));
}

TEST_P(Operations, HistogramTellsTheTwoSidesOfEachEdgeApart) {
  constexpr Index kBins = 37;
  for (const auto& [dtype, low, high] : {std::tuple{DType::f32, 0.1, 1.3},
                                         {DType::f32, 1e6, 1e6 + 90},
                                         {DType::f32, 2.0, 76.0},
                                         {DType::f32, 3e6, 3e6 + 20},
                                         {DType::i32, 2e9, 2e9 + 999},
                                         {DType::i32, -500.0, 1700.0},
                                         {DType::i32, 1.0, 2e9}}) {
    // Each bin gets its own edge, and the last number before the next one.
    Numbers numbers;
    for (Index bin = 0; bin <= kBins; ++bin) {
      const double exact = bin < kBins ? low + (static_cast<double>(bin) * ((high - low) / kBins)) : high;
      const auto single = static_cast<float>(exact);
      if (bin < kBins) numbers.push_back(dtype == DType::f32 ? single : std::ceil(exact));
      numbers.push_back(dtype == DType::f32 ? std::nextafter(single, 0.0F) : std::ceil(exact) - 1);
    }
    const Array array{{std::ssize(numbers)}, dtype, numbers};
    EXPECT_TRUE(holds(pk::histogram(tensor(array), {.bins = kBins, .low = low, .high = high}),
                      {{kBins}, DType::i32, Numbers(kBins, 2)}));
  }
}

TEST_P(Operations, NoBinHoldsAnInfinity) {
  const pk::Tensor numbers = tensor({{3}, DType::f32, {kInfinity, 1, -kInfinity}});
  EXPECT_TRUE(
      holds(pk::histogram(numbers, {.bins = 4, .low = -1e300, .high = 1e300}), {{4}, DType::i32, {0, 0, 1, 0}}));
}

}  // namespace
