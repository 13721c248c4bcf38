// Borrowed memory with any strides.
#include <algorithm>
#include <numeric>

#include "tests/core/every_backend.hpp"
#include "tests/core/memory/guarded_memory.hpp"

namespace {

using testing::ElementsAre;
using testing::ElementsAreArray;

/// A matrix in memory that ends the process if anything beyond its lowest or its highest element is touched.
struct StridedMatrix {
  static constexpr std::int64_t kRows = 19;
  static constexpr std::int64_t kColumns = 37;

  StridedMatrix(std::int64_t row, std::int64_t column, bool at_end)
      : strides{row, column},
        memory(static_cast<std::size_t>(1 + (std::abs(row) * (kRows - 1)) + (std::abs(column) * (kColumns - 1))),
               at_end),
        first(-(std::min<std::int64_t>(row, 0) * (kRows - 1)) - (std::min<std::int64_t>(column, 0) * (kColumns - 1))) {
    std::iota(memory.elements.begin(), memory.elements.end(), 1.0F);
  }

  [[nodiscard]] pk::Tensor on(const pk::Device& device) const {
    return device.borrow(memory.elements.data() + first, {kRows, kColumns}, strides);
  }

  /// In row-major order.
  [[nodiscard]] std::vector<std::size_t> places() const {
    std::vector<std::size_t> all;
    all.reserve(kRows * kColumns);
    for (std::int64_t cell = 0; cell < kRows * kColumns; ++cell)
      all.push_back(static_cast<std::size_t>(first + (cell / kColumns * strides[0]) + (cell % kColumns * strides[1])));
    return all;
  }

  std::array<std::int64_t, 2> strides;
  GuardedMemory<float> memory;
  std::int64_t first;
};

TEST_P(EveryBackend, BorrowedMemoryIsReadWithAnyStrides) {
  const pk::Kernel around =
      device().kernel("a => { const {x, y} = this.thread; return a[y][x + 1] - 2 * a[y - 1][x]; }");
  for (const auto& [row, column] : {std::pair(1, 19), {40, 1}, {-120, 3}, {2, -41}, {0, 1}, {1, 1}, {0, 0}}) {
    for (const bool at_end : {false, true}) {
      const StridedMatrix matrix(row, column, at_end);
      const pk::Tensor borrowed = matrix.on(device());
      std::ranges::reverse(matrix.memory.elements);
      Floats expected;
      for (const std::size_t place : matrix.places()) expected.push_back(matrix.memory.elements[place]);
      EXPECT_EQ(floats(borrowed), expected);
      EXPECT_EQ(floats(pk::argmin(borrowed, 1)), floats(pk::argmin(borrowed.clone(), 1)));
      EXPECT_EQ(floats(around(borrowed)), floats(around(device().tensor(expected, borrowed.shape())))) << row;
    }
  }
}

TEST_P(EveryBackend, AWriteToStridedMemoryLeavesItsGapsAlone) {
  const pk::Kernel twice = device().kernel("a => 2 * a[this.thread.y][this.thread.x]");
  for (const auto& [row, column] : {std::pair(1, 19), {-120, 3}}) {
    const StridedMatrix matrix(row, column, true);
    const pk::Tensor borrowed = matrix.on(device());
    Floats expected(matrix.memory.elements.begin(), matrix.memory.elements.end());
    const auto expect = [&](const auto& change) {
      for (std::size_t cell = 0; const std::size_t place : matrix.places())
        expected[place] = change(cell++, expected[place]);
      EXPECT_THAT(matrix.memory.elements, ElementsAreArray(expected));
    };
    twice.into(borrowed, borrowed.clone());
    expect([](std::size_t, float old) { return 2 * old; });
    pk::assign(borrowed, {{}, {3, 5}}, -1);
    expect([](std::size_t cell, float old) { return cell % 37 == 3 || cell % 37 == 4 ? -1 : old; });
    pk::assign(pk::reshape(borrowed, -1), {{.step = 2}}, 7);
    expect([](std::size_t cell, float old) { return cell % 2 == 0 ? 7 : old; });
    borrowed.clear();
    expect([](std::size_t, float) { return 0.0F; });
  }
}

TEST_P(EveryBackend, APipelineReadsStridedMemoryAsItIsThen) {
  Floats numbers{1, 2, 0, 3, 4};
  const pk::Tensor captured = device().borrow(pk::Strided{numbers.data(), {2, 2}, 3});
  const pk::Kernel add = device().kernel("(a, b) => a[this.thread.x] + 10 * b[this.thread.x][1]");
  const pk::Pipeline pipeline([&](const pk::Tensor& a) { return add(a[0], captured); });
  const pk::Tensor turned = device().borrow(numbers.data(), {2, 2}, {1, 3});
  EXPECT_THAT(floats(pipeline(turned)), ElementsAre(21, 43));
  numbers = {5, 6, 0, 7, 8};
  EXPECT_THAT(floats(pipeline(turned)), ElementsAre(65, 87));
}

TEST(Borrow, AScatterOutOfRangeDoesNotReachAGap) {
  for (const char* backend : {"reference", "cpu", "vulkan"}) {
    const pk::Device device({.backend = backend});
    Ints numbers(7);
    device.kernel("(a, b) => { Atomics.add(a, this.thread.x - 1, 1); b[this.thread.x] = 5; }",
                  {.output = {.x = 4}, .writable = {"a", "b"}})(device.borrow(numbers.data() + 3, {2}, -3),
                                                                device.borrow(numbers.data() + 1, {2}, 3));
    EXPECT_THAT(numbers, ElementsAre(1, 5, 0, 1, 5, 0, 0)) << backend;
  }
}

TEST(Borrow, StridedMemoryMayBeReadOrWrittenOverItself) {
  Floats numbers{1, 2, 3, 4, 5, 6};
  const pk::Tensor columns = reference().borrow(numbers.data(), {2, 3}, {1, 2});
  columns.read(numbers);
  EXPECT_THAT(numbers, ElementsAre(1, 3, 5, 2, 4, 6));
  columns.write(numbers);
  EXPECT_THAT(numbers, ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST(Borrow, StridesThatCannotServeAreRefused) {
  Floats numbers(6);
  const pk::Device device = reference();
  EXPECT_ERROR(InvalidError, "repeat elements", device.borrow(numbers.data(), {2, 3}, {0, 1}).clear());
  EXPECT_ERROR(InvalidError, "repeat elements", device.borrow(numbers.data(), {2, 3}, {1, 1}).clear());
  EXPECT_ERROR(InvalidError, "const range", device.borrow(std::as_const(numbers).data(), {2}, 2).clear());
  EXPECT_ERROR(InvalidError, "the shape [2, 3] takes 2 strides, not 1", device.borrow(numbers.data(), {2, 3}, 3));
  EXPECT_ERROR(InvalidError, "spreads over more than", device.borrow(numbers.data(), {3}, INT64_MIN));
  EXPECT_ERROR(InvalidError, "also an input",
               device.kernel("a => a[0]")
                   .into(device.borrow(numbers.data(), {2}, 4), device.borrow(numbers.data() + 2, {2}, 2)));
}

}  // namespace
