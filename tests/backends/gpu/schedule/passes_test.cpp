// Every sample under every kind of schedule, against the interpreter. The backend suite runs under them too.
#include <gmock/gmock.h>

#include <algorithm>

#include "backends/common/backend.hpp"
#include "backends/gpu/schedule/passes/passes.hpp"
#include "backends/gpu/schedule/plan.hpp"
#include "ir/features.hpp"
#include "tests/backends/gpu/schedule/samples.hpp"

namespace polykern::test {

std::vector<Subject> subjects() {
  const auto forced = [](const char* name, const char* schedule) {
    return Subject{name, SCHEDULED_PLUGIN, {{"schedule", schedule}}};
  };
  return {forced("interior", "threads:2x2 block:2x1x2 run:2 unroll:4 interior"),
          forced("cached", "threads:2x4 block:1x2 run:1x2 depth:4 unroll:2 transpose"),
          forced("spread", "threads:2 block:2 lanes:2 stretch:2 parts:2")};
}

namespace {

TEST_P(Backend, GivesEachSampleItsResult) {
  for (const Sample& sample : samples()) {
    EXPECT_TRUE(agrees(trial_of(sample))) << sample.name;
    EXPECT_TRUE(agrees(trial_of(sample, true))) << sample.name << " with dynamic shapes";
  }
}

TEST(Schedules, ThatSuitASampleAreCarriedOut) {
  for (const Sample& sample : samples()) {
    const gpu::LaunchSequence plan = plan_launches(kernel_of(sample), gpu::parse_schedule(sample.schedule), {}, {});
    EXPECT_THAT(plan.summary, testing::HasSubstr(sample.done)) << sample.name;
  }
}

TEST(Schedules, ThatSuitASampleKeepItsMeaning) { expect_suitable_schedules_to_agree(SCHEDULED_PLUGIN); }

TEST(Schedules, ThatSuitASampleKeepItsMeaningForAnyShape) {
  expect_suitable_schedules_to_agree(SCHEDULED_PLUGIN, true, true);
}

TEST(Schedules, LeaveASumItsOrderUnlessTheKernelIsRelaxed) {
  ir::Kernel kernel =
      kernel_of({.source = "let s = 0; for (let k = 0; k < 99; k++) s += a[k]; return s;", .shapes = {{99}}});
  const gpu::Schedule spread = gpu::parse_schedule("lanes:4 parts:2");
  EXPECT_EQ(plan_launches(kernel, spread, {}, {}).launches.size(), 2U);
  kernel.relaxed = false;
  const gpu::LaunchSequence plan = plan_launches(kernel, spread, {}, {});
  ASSERT_EQ(plan.launches.size(), 1U);
  EXPECT_EQ(plan.launches[0].group.invocations, 1U);
}

TEST(Schedules, BatchTheExitsOnlyOfIterationsThatCanBeTakenBack) {
  const auto is_batched = [](const std::string& step) {
    const std::string source = "let s = x; for (let k = 0; k < 99; k++) { if (s > 70) break; " + step + " } return s;";
    return std::ranges::any_of(kernel_of({.source = source, .grid = {9, 1, 1}, .shapes = {{99}}}).body,
                               gpu::suits_batched_exits);
  };
  EXPECT_TRUE(is_batched("s = s * 1.5 + 0.5;"));
  EXPECT_FALSE(is_batched("s += a[k];"));
  EXPECT_FALSE(is_batched("s = Math.exp(s);"));
}

TEST(Schedules, KeepShortArraysInRegistersThroughLoopsThatEndEarly) {
  const auto local_bytes = [](const std::string& body) {
    const ir::Kernel kernel = kernel_of({.source = "const t = new Float32Array(6); " + body + " return t[3];",
                                         .grid = {9, 1, 1},
                                         .shapes = {{99}},
                                         .input = ir::Element::i32});
    return features_of(gpu::plan_launches(kernel, {}, {}, {}).launches.front()).local_bytes;
  };
  EXPECT_EQ(local_bytes("for (let k = 0; k < 6; k++) { let i = k;"
                        "for (; i > 0 && t[i - 1] > a[x + k]; i--) t[i] = t[i - 1]; t[i] = a[x + k]; }"),
            0U);
  EXPECT_EQ(local_bytes("for (let k = 1; k < Math.min(a[x], 6); k++) t[k] = t[k - 1] + a[k];"), 0U);
  EXPECT_EQ(local_bytes("for (let k = 0; k < 90; k++) t[a[x + k]]++;"), 24U);
}

TEST(Schedules, GiveOnlyKernelsThatTheVerifierAccepts) {
  ir::Kernel kernel = kernel_of({.source = "return x;", .grid = {8, 1, 1}});
  kernel.outputs[0].element = ir::Element::i32;
  EXPECT_THROW(gpu::plan_launches(kernel, {}, {}, {}), ir::InvalidKernel);
}

TEST(Schedules, DeclineGroupsThatTheDeviceCannotHold) {
  const ir::Kernel kernel{.group = {.invocations = 256}};
  EXPECT_THROW(gpu::plan_launches(kernel, {}, {.invocations = 128}, {}), backend::Error);
}

TEST(Schedules, AreWrittenAsTheyAreRead) {
  const std::string text =
      "threads:16x8 block:4x1x2 run:4 depth:8 lanes:2 stretch:4 parts:32 unroll:2 transpose interior";
  EXPECT_EQ(to_text(gpu::parse_schedule(text)), text);
  EXPECT_EQ(gpu::parse_schedule("block:2x4+interior"), (gpu::Schedule{.block = {2, 4, 1}, .interior = true}));
  for (const char* bad : {"block:3", "block", "block:1x1x1x1", "depth:0", "depth:2048", "interior:1", "fast"}) {
    EXPECT_THROW(gpu::parse_schedule(bad), std::invalid_argument) << bad;
  }
}

}  // namespace
}  // namespace polykern::test
