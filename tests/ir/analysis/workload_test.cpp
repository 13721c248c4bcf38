#include "ir/analysis/workload.hpp"

#include <gtest/gtest.h>

#include "tests/ir/simplified.hpp"

namespace polykern::ir {
namespace {

Workload::Estimate estimate_of(const std::string& body, std::uint64_t n = 1) {
  const auto side = [](std::uint32_t, std::uint32_t) { return 100; };
  return Workload(simplified("let s = 0; " + body + " return s;")).of_a_cell({{100, 100, 1}, side, {&n, 1}});
}

/// An iteration counts itself, and a read and an addition.
constexpr double kPerTerm = 3;

TEST(Workload, ALoopIsAsLongAsTheLaunchsScalarsMakeIt) {
  constexpr auto kSum = "for (let i = 0; i < n; i++) s += a[y][i];";
  EXPECT_EQ(estimate_of(kSum, 900).operations - estimate_of(kSum, 100).operations, 800 * kPerTerm);
  constexpr auto kBack = "for (let i = 2 * n; i > 0; i -= 4) s += a[y][i];";
  EXPECT_EQ(estimate_of(kBack, 900).operations - estimate_of(kBack, 100).operations, 400 * kPerTerm);
  EXPECT_FALSE(estimate_of(kSum).is_guess);
}

TEST(Workload, CountersAndCoordinatesStandAtTheirMiddle) {
  EXPECT_NEAR(estimate_of("for (let i = 0; i < n; i++) for (let j = 0; j < i; j++) s += a[i][j];", 1000).operations,
              1000 * 500 * kPerTerm, 10'000);
  EXPECT_NEAR(estimate_of("for (let i = 0; i < x; i++) s += a[y][i];").operations, 50 * kPerTerm, 10);
}

TEST(Workload, ALoopThatTheDataEndsIsAGuess) {
  for (const char* loop : {"for (let i = 0; i < a[y][x]; i++) s += a[y][i];", "while (s < 5) s += a[y][x];",
                           "for (let i = 0; i < 1000; i++) { if (s > 5) break; s += a[y][i]; }"}) {
    const Workload::Estimate estimate = estimate_of(loop);
    EXPECT_TRUE(estimate.is_guess) << loop;
    EXPECT_GT(estimate.operations, Workload::kGuessedIterations) << loop;
    EXPECT_LT(estimate.operations, 20 * Workload::kGuessedIterations) << loop;
  }
}

}  // namespace
}  // namespace polykern::ir
