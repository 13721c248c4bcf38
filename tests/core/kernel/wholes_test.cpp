// Results that are wider than f32 for the sake of whole numbers, as the rest of the library meets them.
#include <cstdint>
#include <vector>

#include "tests/core/every_backend.hpp"

namespace {

namespace pk = polykern;
using testing::ElementsAre;

pk::Tensor large_and_odd(const pk::Device& device) { return device.tensor(Ints{2000000002, 3}); }
pk::Kernel halving(const pk::Device& device) { return device.kernel("(a) => a[this.thread.x] / 2"); }

TEST_P(EveryBackend, AResultInF64GivesNoLaterCallDoublePrecision) {
  const pk::Tensor halves = halving(device())(large_and_odd(device()));
  EXPECT_EQ(halves.dtype(), pk::DType::f64);
  EXPECT_THAT(
      device().kernel("(a) => a[this.thread.x] % 10", {.precision = pk::Precision::single})(halves).to_vector<double>(),
      ElementsAre(1, 1.5));
  EXPECT_EQ(device().kernel("(a) => a[this.thread.x] * 0.1")(halves.clone()).dtype(), pk::DType::f32);
}

TEST_P(EveryBackend, OperationsTakeAnF64ResultOfSinglePrecision) {
  const pk::Tensor halves = halving(device())(device().tensor(Ints{2000000002, 4, 6}));
  EXPECT_EQ(pk::sum(halves).item<std::int64_t>(), 1000000006);
  EXPECT_EQ(pk::max(halves).item<std::int64_t>(), 1000000001);
  EXPECT_THAT(pk::sort(halves).to_vector<double>(), ElementsAre(2, 3, 1000000001));
}

TEST_P(EveryBackend, APipelineKeepsLargeQuotientsExact) {
  const pk::Kernel half = halving(device());
  const pk::Kernel next = device().kernel("(a) => a[this.thread.x] | 1");
  const pk::Kernel last_digit = device().kernel("(a) => a[this.thread.x] % 10");
  const pk::Pipeline all([&](const pk::Tensor& a) { return last_digit(half(next(a))); });
  const pk::Tensor small = device().tensor(Ints{24, 3});
  EXPECT_THAT(all(small).to_vector<double>(), ElementsAre(2.5, 1.5));
  EXPECT_EQ(all.launches(), 1);
  const pk::Pipeline digits([&](const pk::Tensor& a) { return last_digit(a); });
  EXPECT_THAT(digits(half(large_and_odd(device()))).to_vector<double>(), ElementsAre(1, 1.5));
}

TEST_P(EveryBackend, ASavedKernelKeepsLargeQuotientsExact) {
  const pk::Kernel loaded = device().load(halving(device()).save({large_and_odd(device())}));
  const pk::Tensor halves = loaded(large_and_odd(device()));
  EXPECT_THAT(halves.to_vector<double>(), ElementsAre(1000000001, 1.5));
  EXPECT_EQ(device().kernel("(a) => a[this.thread.x] * 0.1")(halves).dtype(), pk::DType::f32);
}

TEST_P(EveryBackend, ATensorToWriteIntoDeclaresTheType) {
  const pk::Tensor floats = device().tensor(std::vector<float>(2));
  halving(device()).into(floats, large_and_odd(device()));
  EXPECT_THAT(floats.to_vector<float>(), ElementsAre(1000000000, 1.5));
}

TEST_P(EveryBackend, AResultsTypeDoesNotDependOnEarlierCalls) {
  const pk::Kernel place = device().kernel("(a) => this.thread.x * 1000");
  for (std::size_t size = 1; size <= 6; ++size)
    EXPECT_EQ(place(std::vector<float>(size)).dtype(), pk::DType::f32) << size;
  EXPECT_EQ(place(std::vector<float>(20000)).to_vector<std::int32_t>().back(), 19999000);
}

}  // namespace
