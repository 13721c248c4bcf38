// The ways in and out. The large arrays have odd sizes, and are long enough for threads to share their copying.
#include <algorithm>
#include <list>
#include <numeric>
#include <ranges>

#include "tests/core/every_backend.hpp"

namespace {

constexpr auto kPlusOne = "a => a[this.thread.x] + 1";
constexpr std::size_t kLongRows = 1031;
constexpr std::size_t kLongColumns = 2053;
constexpr std::size_t kLong = kLongRows * kLongColumns;

template <typename T = float>
std::vector<T> ramp(std::size_t count, T first = 0) {
  std::vector<T> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

TEST_P(EveryBackend, ALargeRangeGoesInAndComesOutWhole) {
  if (std::string_view(GetParam()) == "reference") GTEST_SKIP() << "the interpreter would take seconds";
  Floats numbers = ramp(kLong);
  const Floats expected = ramp(kLong, 1.0F);
  const pk::Kernel plus_one = device().kernel(kPlusOne);
  const pk::Tensor result = plus_one(numbers);
  std::ranges::fill(numbers, 0.0F);  // The call has finished with it.
  EXPECT_TRUE(floats(result) == expected);
  Doubles wide(kLong);
  result.read(wide);
  EXPECT_TRUE(std::ranges::equal(wide, expected));
}

TEST(Transfers, LargeRowsAreGatheredConvertedAndScattered) {
  std::vector<Doubles> rows(kLongRows);
  for (std::size_t row = 0; row < kLongRows; ++row)
    rows[row] = ramp(kLongColumns, static_cast<double>(row * kLongColumns));
  const pk::Shape shape{kLongRows, kLongColumns};
  const pk::Tensor tensor = reference().tensor(Ints(kLong), shape);
  tensor.write(rows);
  EXPECT_TRUE(ints(tensor) == ramp<std::int32_t>(kLong));

  Floats padded(kLongRows * (kLongColumns + 3), -1);
  const pk::Strided view{padded.data(), shape, kLongColumns + 3};
  tensor.read(view);
  EXPECT_EQ(std::ranges::count(padded, -1), 3 * kLongRows);
  EXPECT_TRUE(floats(reference().tensor(view)) == ramp(kLong));

  rows[kLongRows - 1][7] = rows[400][1] = 0.5;
  EXPECT_ERROR(InvalidError, "element 821201 is 0.5", tensor.write(rows));
  rows[400][1] = 0;
  EXPECT_ERROR(InvalidError, "element 2114597 is 0.5", tensor.write(rows));
}

TEST(Transfers, ALargeBorrowedTensorIsReadIntoMemoryThatItOverlaps) {
  Floats memory = ramp(kLong + 5);
  reference().borrow(std::span(memory).first(kLong)).read(std::span(memory).last(kLong));
  EXPECT_TRUE(std::ranges::equal(std::span(memory).last(kLong), ramp(kLong)));
}

TEST_P(EveryBackend, ARangeThatDoesNotLieInRowsIsCopiedFirst) {
  const pk::Kernel plus_one = device().kernel("a => a[this.thread.y][this.thread.x] + 1");
  const auto made_on_the_fly = std::views::iota(0, 2) | std::views::transform([](int row) { return Ints(40, row); });
  Floats expected(80, 1);
  std::fill_n(expected.begin() + 40, 40, 2.0F);
  EXPECT_EQ(floats(plus_one(made_on_the_fly)), expected);
  EXPECT_EQ(floats(plus_one(std::list<Floats>{{1, 2}, {3, 4}})), (Floats{2, 3, 4, 5}));
  EXPECT_EQ(floats(plus_one(std::vector<std::list<float>>{{1, 2}, {3, 4}})), (Floats{2, 3, 4, 5}));
  EXPECT_EQ(floats(plus_one(std::vector<Floats>(3))), Floats());
}

TEST_P(EveryBackend, ACallSeesARangeAsItWasEvenIfItWritesTheSameMemory) {
  if (std::string_view(GetParam()) == "reference") GTEST_SKIP() << "the interpreter would take seconds";
  Floats numbers = ramp(kLong);
  device().kernel("a => a[a.length - 1 - this.thread.x]").into(device().borrow(numbers), numbers);
  EXPECT_TRUE(std::ranges::equal(numbers, ramp(kLong) | std::views::reverse));
}

TEST(Transfers, APipelineSeesARangeAsItWasEvenIfItWritesTheSameMemory) {
  const pk::Kernel erase = reference().kernel("a => { a[this.thread.x] = 0; }", {.writable = {"a"}});
  const pk::Kernel plus_one = reference().kernel(kPlusOne);
  const pk::Pipeline both([&](const pk::Tensor& target, const pk::Tensor& range) {
    erase(target);
    return plus_one(range);
  });
  for (int call = 0; call < 2; ++call) {
    Floats numbers{1, 2};
    EXPECT_EQ(floats(both(reference().borrow(numbers), numbers)), (Floats{2, 3}));
    EXPECT_EQ(numbers, (Floats{0, 0}));
  }
}

TEST(Transfers, ALiveValueCannotChangeARangeUnderItsCall) {
  Floats numbers;
  const auto spoil = [&] { return numbers.front() = 0; };
  const pk::Kernel kernel = reference().kernel("a => a[this.thread.x] + spoil()", {.live_values = {{"spoil", spoil}}});
  const pk::Pipeline pipeline([&](const pk::Tensor& a) { return kernel(a); });
  EXPECT_EQ(floats(kernel(numbers = {5})), Floats{5});
  for (int call = 0; call < 2; ++call) EXPECT_EQ(floats(pipeline(numbers = {5})), Floats{5});
}

TEST(Transfers, ARangeThatOutlivesItsCallIsCopied) {
  const pk::Kernel plus_one = reference().kernel(kPlusOne);
  const pk::Pipeline same([](const pk::Tensor& a) { return std::vector{a, pk::reshape(a, {1, 2}), a.clone()}; });
  for (int call = 0; call < 2; ++call) {
    Floats numbers{1, 2};
    const pk::Argument kept = numbers;
    const std::vector<pk::Tensor> results = same.results(numbers);
    numbers = {0, 0};
    for (const pk::Tensor& result : results) EXPECT_EQ(floats(result), (Floats{1, 2}));
    EXPECT_EQ(floats(plus_one(kept)), (Floats{2, 3}));
  }

  const pk::Pipeline inner([&](const pk::Tensor& a) { return plus_one(a); });
  const pk::Pipeline outer([&] {
    Floats local{1, 2};
    std::vector results{plus_one(local), inner(local)};
    local = {0, 0};
    return results;
  });
  for (const pk::Tensor& result : outer.results()) EXPECT_EQ(floats(result), (Floats{2, 3}));
}

}  // namespace
