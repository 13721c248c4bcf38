// The pacer, against simulated devices whose clocks move only by the work that they are given.
#include "backends/gpu/runtime/pacer.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <limits>
#include <utility>

namespace polykern::gpu {
namespace {

constexpr double kLimit = 0.2;
constexpr double kSmallLimit = 0.05;
constexpr double kSmallWatchdog = 0.5;

Pace default_pace(polykern_device_kind kind, std::uint64_t cores) {
  return Pace::of(kind, cores, default_submission_ms(kind));
}

/// A device on which time passes only as work is recorded.
class Paced : public Submitter {
 public:
  explicit Paced(const Pace& pace = default_pace(POLYKERN_DISCRETE_GPU, 8)) : pacer_(pace) {}

  void submit() override {
    if (recorded_ > 0) submissions.push_back(std::exchange(recorded_, 0));
  }
  void finish() override {
    submit();
    ++waits;
  }
  std::chrono::duration<double> now() override { return std::chrono::duration<double>(clock_); }

  /// Runs a launch of 256 invocations a unit, in which a unit takes `seconds_for` its number. Gives the time it took.
  double launch(std::uint64_t steps, const std::function<double(std::uint64_t)>& seconds_for) {
    const polykern_launch values{sizeof values, {256, static_cast<std::int32_t>(units), 1}, nullptr, &steps, nullptr};
    const double before = clock_;
    std::uint64_t next = 0;
    waits = pieces = 0;
    pacer_.run({workload, backend::Launch(values), timings_, units, 256}, *this,
               [&](std::uint64_t begin, std::uint64_t end) {
                 EXPECT_EQ(begin, next);
                 ++pieces;
                 double seconds = 0;
                 for (; next < end; ++next) seconds += seconds_for(next);
                 seconds = std::max(seconds, seconds_for(begin) * units_at_once);
                 recorded_ += seconds;
                 clock_ += seconds;
               });
    EXPECT_EQ(next, units);
    return clock_ - before;
  }
  double launch(std::uint64_t steps, double seconds) {
    return launch(steps, [&](std::uint64_t) { return seconds / static_cast<double>(units); });
  }

  double longest() {
    submit();
    return std::ranges::max(submissions);
  }

  Workload workload{.instructions = std::numeric_limits<double>::infinity(), .scalars = {ir::Type::i32}};
  std::uint64_t units = 100'000;
  double units_at_once = 1;  ///< Fewer take as long as these.
  std::vector<double> submissions;
  int waits = 0;  ///< In the last launch, as are the pieces.
  int pieces = 0;

 private:
  Pacer pacer_;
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
  paced.launch(120, 0.01);
  EXPECT_EQ(paced.pieces, 1);
  EXPECT_EQ(paced.waits, 0);
}

TEST(Pacer, ALongLaunchGoesInShortSubmissionsAndWaitsOnlyTheFirstTime) {
  Paced paced;
  paced.launch(100, 60);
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

TEST(Pacer, ASlowGpuStaysWithinItsWatchdogWhateverTheLaunch) {
  // It has one core, of a fifth of the speed that is assumed, and its driver claims no number of cores.
  constexpr double kInstructionsASecond = 5e7;
  for (const std::uint64_t units : {1U, 2U, 8U, 60U, 5000U}) {
    for (const double instructions : {10.0, 700.0, 20'000.0, 80'000.0}) {
      for (const bool counted : {false, true}) {
        Paced paced(default_pace(POLYKERN_INTEGRATED_GPU, 16));
        paced.units = units;
        if (counted) paced.workload.instructions = instructions;
        for (int call = 0; call < 20; ++call)
          paced.launch(1, [&](std::uint64_t) { return 256 * instructions / kInstructionsASecond; });
        EXPECT_LT(paced.longest(), kSmallWatchdog) << units << " units of " << instructions << " instructions";
        EXPECT_EQ(paced.waits, 0);
      }
    }
  }
}

TEST(Pacer, AGpuOfUnknownSizeSoonGetsPiecesThatFillIt) {
  Paced paced(default_pace(POLYKERN_INTEGRATED_GPU, 16));
  paced.units_at_once = 200;
  EXPECT_LT(paced.launch(1, 0.04), 0.042);
  EXPECT_LE(paced.pieces, 7);
  paced.launch(1, 0.04);
  EXPECT_EQ(paced.pieces, 1);
}

TEST(Pacer, CellsThatAreSlowerThanASubmissionDoNotGoOneUnitAtATime) {
  Paced paced(default_pace(POLYKERN_INTEGRATED_GPU, 16));
  paced.units_at_once = 200;
  // A unit by itself takes 60 ms.
  for (int call = 0; call < 2; ++call) EXPECT_LT(paced.launch(1, 30), 31);
  EXPECT_LT(paced.longest(), 3 * kSmallLimit);
}

TEST(Pacer, ALargeGpuRunsALaunchOfOneWaveInTwoPiecesAndThenInOne) {
  Paced paced(default_pace(POLYKERN_DISCRETE_GPU, 132));
  paced.units = 1024;
  paced.units_at_once = 1024;
  paced.launch(1, 0.01);
  EXPECT_EQ(paced.pieces, 2);
  paced.launch(1, 0.01);
  EXPECT_EQ(paced.pieces, 1);
  EXPECT_EQ(paced.waits, 0);
}

}  // namespace
}  // namespace polykern::gpu
