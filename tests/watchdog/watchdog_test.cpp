// Each GPU path with its default options, on a small GPU whose driver drops work and does not say so.
#include <gmock/gmock.h>
#include <polykern/polykern.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "tests/core/expect.hpp"
#include "tests/watchdog/small_gpu.hpp"

namespace {

using small_gpu::Fate;
using small_gpu::script;

struct Path {
  const char* name;
  std::string backend;
  const char* gl_version = "OpenGL ES 3.1";
};

void PrintTo(const Path& path, std::ostream* out) { *out << path.name; }

constexpr int kCells = 5000;

Ints counting_from(int first, int count = kCells) {
  Ints numbers(static_cast<std::size_t>(count));
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

class SmallGpu : public testing::TestWithParam<Path> {
 protected:
  SmallGpu() { script() = {.gl_version = GetParam().gl_version}; }

  /// Runs two kernels in a row, and has the fault strike the job of this number. Gives false if there are fewer jobs.
  static bool survives(Fate fate, int job) {
    const pk::Device device({.backend = GetParam().backend + ",reference"});
    const pk::Kernel count = device.kernel("first => first + this.thread.x", {.output = {.x = kCells}});
    const pk::Kernel last = device.kernel("a => a[4990 + this.thread.x]", {.output = {.x = 10}});
    // This leaves plausible numbers in the buffers that the next calls are given.
    EXPECT_EQ(ints(last(count(1))), counting_from(4991, 10));
    EXPECT_EQ(last.backend(), GetParam().backend);

    script().fate = fate;
    script().jobs_before_fault = job;
    std::string complaint;
    try {
      EXPECT_EQ(ints(last(count(2))), counting_from(4992, 10));
      for (const std::string& reason : described(last.fallbacks())) complaint += reason;
    } catch (const pk::Error& error) {
      complaint = error.what();
    }
    const bool struck = std::exchange(script().jobs_before_fault, -1) < 0;
    EXPECT_EQ(complaint.find("did not finish its work") != std::string::npos, struck) << complaint;
    // The device is given up, and the program goes on.
    EXPECT_EQ(ints(last(count(3))), counting_from(4993, 10));
    EXPECT_EQ(last.backend(), struck ? "reference" : GetParam().backend);
    return struck;
  }

  static void expect_every_fault_is_noticed(Fate fate) {
    int job = 0;
    while (!HasFailure() && survives(fate, job)) ++job;
    EXPECT_GE(job, 2);
  }

  static pk::Device alone() { return pk::Device({.backend = GetParam().backend}); }
};

TEST_P(SmallGpu, IsTakenForOneWithAShortWatchdogThatReportsNothing) {
  const pk::Info info = alone().info();
  const auto backend = std::ranges::find(info.backends, GetParam().backend, &pk::BackendInfo::name);
  EXPECT_THAT(backend->devices.at(0).capabilities, testing::Contains(testing::Pair("submission_ms", "50")));
  EXPECT_THAT(backend->devices.at(0).capabilities, testing::Contains(testing::Key("quirk silent_resets")));
}

TEST_P(SmallGpu, AResultOutlivesItsKernel) {
  const pk::Tensor numbers = alone().kernel("() => this.thread.x", {.output = {.x = kCells}})();
  EXPECT_EQ(ints(numbers), counting_from(0));
}

TEST_P(SmallGpu, ADroppedJobIsNeverReadAsAResult) { expect_every_fault_is_noticed(Fate::dropped); }

TEST_P(SmallGpu, AJobThatIsKilledPartWayIsNeverReadAsAResult) { expect_every_fault_is_noticed(Fate::killed); }

TEST_P(SmallGpu, AFaultIsNoticedHundredsOfCallsLater) {
  const pk::Kernel count = alone().kernel("first => first + this.thread.x", {.output = {.x = kCells}});
  const auto after_many_calls = [&] {
    for (int call = 0; call < 600; ++call) count(call);
    return ints(count(7));
  };
  EXPECT_EQ(after_many_calls(), counting_from(7));
  script().jobs_before_fault = 0;
  EXPECT_THAT(after_many_calls, testing::ThrowsMessage<pk::Error>(testing::HasSubstr("did not finish its work")));
}

TEST_P(SmallGpu, AFaultIsNoticedAfterCallsOfManySizes) {
  const pk::Kernel count = alone().kernel("() => this.thread.x", {.output = {.x = 1}, .dynamic_output = true});
  const auto of_size = [&](int cells) {
    count.set_output({.x = cells});
    return count();
  };
  const auto after_many_sizes = [&] {
    for (int rows = 40; rows < 60; ++rows) of_size(64 * rows);
    return ints(of_size(3));
  };
  EXPECT_EQ(after_many_sizes(), counting_from(0, 3));
  script().jobs_before_fault = 0;
  of_size(3);
  EXPECT_THAT(after_many_sizes, testing::ThrowsMessage<pk::Error>(testing::HasSubstr("did not finish its work")));
}

// As it is written, the kernel is short enough for any device. It is not once its power is written out.
TEST_P(SmallGpu, ALaunchThatLoweringMakesLongStartsFromASmallPiece) {
  constexpr int kMany = 400'003;
  const pk::Kernel power = alone().kernel("(a, b) => Math.pow(a + this.thread.x, b)", {.output = {.x = kMany}});
  for (int call = 0; call < 2; ++call) {
    script().sizes.clear();
    const Floats roots = floats(power(0.5, 0.5));
    for (double base = 0.5; const float root : roots) ASSERT_NEAR(root / std::sqrt(base++), 1, 1e-5);
    if (call > 0) continue;
    // Draws of the whole target check the tally.
    const auto small = [](std::uint64_t size) { return size < std::ranges::max(script().sizes) / 3; };
    EXPECT_GT(std::ranges::count_if(script().sizes, small), 0);
  }
}

INSTANTIATE_TEST_SUITE_P(, SmallGpu,
                         testing::Values(Path{"vulkan", "vulkan"}, Path{"gl_compute", "gl"},
                                         Path{"gl_fragment", "gl", "OpenGL ES 3.0"}, Path{"gles2", "gles2"}),
                         testing::PrintToStringParamName());

// The submission of a download has no dispatch in it.
TEST(SmallVulkanGpu, ALostCopyIsNeverReadAsAResult) {
  const pk::Kernel count =
      pk::Device({.backend = "vulkan"}).kernel("first => first + this.thread.x", {.output = {.x = kCells}});
  EXPECT_EQ(ints(count(1)), counting_from(1));
  script() = {.jobs_before_fault = 1, .fate = Fate::unsubmitted};
  EXPECT_ERROR(Error, "did not finish its work", ints(count(2)));
}

}  // namespace
