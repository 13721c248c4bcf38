// The pacer, against a simulated device whose clock moves only by the work that it is given.
#include "backends/gpu/runtime/pacer.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <limits>

namespace polykern::gpu {
namespace {

constexpr double kLimit = 0.2;
constexpr std::uint64_t kUnits = 100'000;

/// A device on which time passes only as work is recorded.
class Paced : public Submitter {
 public:
  void submit() override {
    if (recorded_ > 0) submissions.push_back(std::exchange(recorded_, 0));
  }
  void finish() override {
    submit();
    ++waits;
  }
  std::chrono::duration<double> now() override { return std::chrono::duration<double>(clock_); }

  /// Runs a launch of 256 cells a unit, in which a unit takes `seconds_for` its number.
  void launch(std::uint64_t steps, const std::function<double(std::uint64_t)>& seconds_for) {
    const polykern_launch values{sizeof values, {256, kUnits, 1}, nullptr, &steps, nullptr};
    std::uint64_t next = 0;
    pacer_.run({workload, backend::Launch(values), timings_, 256.0 * kUnits, kUnits, 256}, *this,
               [&](std::uint64_t begin, std::uint64_t end) {
                 EXPECT_EQ(begin, next);
                 ++pieces;
                 for (; next < end; ++next) {
                   recorded_ += seconds_for(next);
                   clock_ += seconds_for(next);
                 }
               });
    EXPECT_EQ(next, kUnits);
  }
  void launch(std::uint64_t steps, double seconds) {
    launch(steps, [&](std::uint64_t) { return seconds / kUnits; });
  }

  double longest() {
    submit();
    return std::ranges::max(submissions);
  }

  Workload workload{.instructions = std::numeric_limits<double>::infinity(), .scalars = {ir::Type::i32}};
  std::vector<double> submissions;
  int waits = 0;
  int pieces = 0;

 private:
  Pacer pacer_{8, kSubmissionMs};
  Timings timings_;
  double recorded_ = 0;
  double clock_ = 0;
};

TEST(Pacer, ALaunchThatIsSurelyShortIsLeftAlone) {
  Paced paced;
  paced.workload.instructions = 10;
  paced.launch(1, 0.001);
  EXPECT_EQ(paced.pieces, 1);
  EXPECT_EQ(paced.waits, 0);
  EXPECT_TRUE(paced.submissions.empty());
}

TEST(Pacer, ALaunchThatProvedShortIsLeftAloneFromThenOn) {
  Paced paced;
  paced.launch(100, 0.01);
  paced.waits = paced.pieces = 0;
  paced.launch(120, 0.01);
  EXPECT_EQ(paced.pieces, 1);
  EXPECT_EQ(paced.waits, 0);
}

TEST(Pacer, ALongLaunchGoesInShortSubmissionsAndWaitsOnlyTheFirstTime) {
  Paced paced;
  paced.launch(100, 60);
  paced.waits = paced.pieces = 0;
  paced.launch(100, 60);
  EXPECT_EQ(paced.waits, 0);
  EXPECT_LT(paced.pieces, 1.1 * 60 / kLimit);
  EXPECT_LT(paced.longest(), 1.01 * kLimit);
}

TEST(Pacer, AScalarOfAnotherSizeIsTimedAfresh) {
  Paced paced;
  paced.launch(10, 0.01);
  paced.launch(100'000, 100);
  EXPECT_LT(paced.longest(), 1.01 * kLimit);
}

TEST(Pacer, CellsThatGrowSlowerStayWithinTheWatchdog) {
  Paced paced;
  const auto triangle = [](std::uint64_t unit) { return 1e-8 * static_cast<double>(unit); };
  paced.launch(1, triangle);
  paced.launch(1, triangle);
  EXPECT_LT(paced.longest(), 5 * kLimit);
}

TEST(Pacer, ManyShortLaunchesDoNotMakeOneLongSubmission) {
  Paced paced;
  for (int call = 0; call < 64; ++call) paced.launch(1, 0.09);
  EXPECT_LT(paced.longest(), 1.01 * kLimit);
}

}  // namespace
}  // namespace polykern::gpu
