#include "tools/measure/check.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <functional>

namespace polykern::tools {
namespace {

using ::testing::HasSubstr;

constexpr int kWidth = 301;
constexpr int kHeight = 203;

using Cells = std::function<float(int x, int y)>;

Tensor grid_of(const Cells& cell) {
  std::vector<float> numbers;
  for (int y = 0; y < kHeight; ++y) {
    for (int x = 0; x < kWidth; ++x) numbers.push_back(cell(x, y));
  }
  return Device().tensor(numbers, {kHeight, kWidth});
}

Check check(const char* source, const std::vector<Operand>& operands, const Tensor& claimed) {
  const Device device({.backend = "reference"});
  const Output output{.x = kWidth, .y = kHeight};
  return check_result(device, device.kernel(source, {.output = output}), output, operands, claimed);
}

float ramp(int x, int y) { return static_cast<float>(x + 2 * y); }

/// Checks three times the ramp, with `error` added.
Check check_scaled_ramp(const Cells& error) {
  return check("a => 3 * a[this.thread.y][this.thread.x]", {grid_of(ramp)},
               grid_of([&](int x, int y) { return 3 * ramp(x, y) + error(x, y); }));
}

bool is_last(int x, int y) { return x == kWidth - 1 && y == kHeight - 1; }

TEST(Check, PassesARightResult) {
  const Check result = check_scaled_ramp([](int, int) { return 0.0F; });
  EXPECT_TRUE(result.passed);
  EXPECT_GE(result.sampled, 128U);
}

TEST(Check, AllowsOnePartInTenThousandAndNoMore) {
  EXPECT_TRUE(check_scaled_ramp([](int x, int y) { return 3 * ramp(x, y) * 0.9e-4F; }).passed);
  EXPECT_FALSE(check_scaled_ramp([](int x, int y) { return 3 * ramp(x, y) * 1.1e-4F; }).passed);
}

TEST(Check, FindsOneWrongCornerAndNamesIt) {
  const Check result = check_scaled_ramp([](int x, int y) { return is_last(x, y) ? 1.0F : 0.0F; });
  EXPECT_FALSE(result.passed);
  EXPECT_THAT(result.first_wrong, HasSubstr("x = 300, y = 202, z = 0 it gave 2113, expected 2112"));
}

TEST(Check, FindsEachWrongEdgeWhoseCornersAreRight) {
  for (const int column : {0, kWidth - 1}) {
    EXPECT_FALSE(check_scaled_ramp([&](int x, int y) { return x == column && y % (kHeight - 1) != 0; }).passed);
  }
  for (const int row : {0, kHeight - 1}) {
    EXPECT_FALSE(check_scaled_ramp([&](int x, int y) { return y == row && x % (kWidth - 1) != 0; }).passed);
  }
}

TEST(Check, FindsAPatchOfNaNInside) {
  EXPECT_FALSE(check_scaled_ramp([](int x, int y) { return x / 64 == 2 && y / 64 == 1 ? NAN : 0.0F; }).passed);
}

TEST(Check, ComparesEveryComponentAndTheShape) {
  constexpr auto kPairs = "() => [0, 0]";
  std::vector<float> numbers(std::size_t{2} * kWidth * kHeight);
  EXPECT_TRUE(check(kPairs, {}, Device().tensor(numbers, {kHeight, kWidth, 2})).passed);
  for (std::size_t index = 1; index < numbers.size(); index += 2) numbers[index] = 1;
  EXPECT_FALSE(check(kPairs, {}, Device().tensor(numbers, {kHeight, kWidth, 2})).passed);
  EXPECT_FALSE(check(kPairs, {}, grid_of([](int, int) { return 0.0F; })).passed);
}

TEST(Check, ExcusesAFewCellsThatSitOnAThresholdButNotMany) {
  constexpr auto kAbove = "a => a[this.thread.y][this.thread.x] > 0.5";
  const Tensor on_threshold = grid_of([](int, int) { return 0.5F; });
  EXPECT_TRUE(check(kAbove, {on_threshold}, grid_of(is_last)).passed);
  EXPECT_FALSE(check(kAbove, {on_threshold}, grid_of([](int x, int) { return x % 10 == 5; })).passed);
  EXPECT_FALSE(check(kAbove, {grid_of([](int, int) { return 0.25F; })}, grid_of(is_last)).passed);
}

}  // namespace
}  // namespace polykern::tools
