// The kind of schedule that each kind of kernel gets on a large GPU.
#include "backends/gpu/schedule/choose.hpp"

#include <gmock/gmock.h>

#include "backends/gpu/schedule/plan.hpp"
#include "ir/features.hpp"
#include "tests/backends/gpu/schedule/samples.hpp"

namespace polykern::test {
namespace {

using testing::HasSubstr;
using Shapes = std::vector<std::vector<std::int64_t>>;

constexpr gpu::DeviceModel kLarge{.invocations = 1024, .shared_bytes = 48 << 10, .cores = 132};

std::string summary_of(const std::string& source, ir::Coordinates grid, const Shapes& shapes, bool dynamic = false) {
  const ir::Kernel kernel = kernel_of({.source = source, .grid = grid, .shapes = shapes}, dynamic);
  const gpu::ScheduleChoice choice = choose(kernel, kLarge);
  return plan_launches(kernel, choice.schedules.front(), kLarge, {}).summary + choice.obstacle;
}

std::string over_k(const std::string& body) {
  return "let s = 0; for (let k = 0; k < a.length; k++) " + body + "; return s;";
}

TEST(Choose, CachesBothOperandsOfAnyProduct) {
  for (const char* body : {"s += a[y][k] * b[k][x]", "s += b[k][x] * a[k][y]", "s += Math.abs(a[y][k] - b[x][k])",
                           "s = Math.min(s, a[y][k] + b[k][x])", "s = 0.5 * s + a[y][k] * b[k][x]"}) {
    for (const std::int32_t n : {1000, 3001}) {
      EXPECT_THAT(summary_of(over_k(body), {n, n, 1}, {{n, n}, {n, n}}, n == 1000), HasSubstr("staged inputs 0 and 1"))
          << body;
    }
  }
}

TEST(Choose, TilesAConvolutionLayerAsAProduct) {
  const std::string source = R"(let s = 0;
    for (let j = 0; j < 3; j++) for (let i = 0; i < 3; i++) for (let c = 0; c < 64; c++)
      if (2 * x + i > 0) s += b[z][c][j][i] * a[c][2 * y + j - 1][2 * x + i - 1];
    return s;)";
  EXPECT_THAT(
      summary_of(source, {200, 200, 128}, {{64, 400, 400}, {128, 64, 3, 3}}),
      testing::AllOf(HasSubstr("as a product of 128 rows and 40000 columns"), HasSubstr("staged inputs 0 and 1")));
}

TEST(Choose, SplitsALongLoopOfFewCells) {
  EXPECT_THAT(summary_of(over_k("s += a[k]"), {1, 1, 1}, {{10'000'000}}), HasSubstr("split into"));
  EXPECT_THAT(summary_of(over_k("s += a[k][y] * a[k][x]"), {64, 64, 1}, {{500'000, 64}}),
              testing::AllOf(HasSubstr("split into"), HasSubstr("staged")));
}

TEST(Choose, GivesASmallProductLanesAndOneLaunch) {
  for (const std::int32_t columns : {10, 256}) {
    EXPECT_THAT(summary_of("let s = 0; for (let k = 0; k < 512; k++) s += a[y][k] * b[k][x]; return s;",
                           {columns, 256, 1}, {{256, 512}, {512, columns}}),
                testing::AllOf(HasSubstr("lanes, staged inputs 0 and 1"), testing::Not(HasSubstr("split into"))));
  }
}

TEST(Choose, SpreadsReductionsOfRowsAndOfColumns) {
  const auto of_square = [](const char* body) { return summary_of(over_k(body), {5000, 1, 1}, {{5000, 5000}}); };
  EXPECT_THAT(of_square("s += a[x][k]"), HasSubstr("stretch:4"));
  EXPECT_THAT(of_square("if (a[x][k] > s) s = a[x][k]"), HasSubstr("stretch:4"));
  EXPECT_THAT(of_square("s += a[k][x]"), testing::AllOf(HasSubstr("lanes, wide"), testing::Not(HasSubstr("stretch"))));
  EXPECT_THAT(of_square("s = 0.5 * s + a[x][k]"), HasSubstr("must keep their order"));
}

TEST(Choose, OptimisesAKernelThatChangesItsInput) {
  const auto of_changes = [](const char* source, const Shapes::value_type& target, bool relaxed = true) {
    ir::Kernel kernel =
        kernel_of({.source = source, .grid = {4096, 4096, 1}, .shapes = {target, {4096, 4096}}, .writable = true});
    kernel.relaxed = relaxed;
    const gpu::ScheduleChoice choice = choose(kernel, kLarge);
    EXPECT_EQ(choice.schedules.size(), 1U) << "timing would repeat the changes";
    return plan_launches(kernel, choice.schedules.front(), kLarge, {}).summary;
  };
  constexpr auto kCount = "Atomics.add(a, b[y][x], 1);";
  EXPECT_THAT(of_changes(kCount, {999}), testing::AllOf(HasSubstr("shared copies"), HasSubstr("rounds")));
  EXPECT_THAT(of_changes(kCount, {999}, false), testing::Not(HasSubstr("shared copies")));
  EXPECT_THAT(of_changes(kCount, {99'999}), testing::Not(HasSubstr("shared copies")));
  EXPECT_THAT(of_changes("a[0] = Atomics.add(a, b[y][x], 1);", {999}), testing::Not(HasSubstr("shared copies")));
  for (const char* source : {"Atomics.add(a, 0, b[y][x]);", "Atomics.max(a, y, b[y][x]);", "Atomics.add(a, x, 1);"})
    EXPECT_THAT(of_changes(source, {99'999}), HasSubstr("1 atomic reduced")) << source;
  EXPECT_THAT(of_changes("a[y][x] = x;", {4096, 4096}), HasSubstr("wide accesses"));
  EXPECT_THAT(of_changes("for (let k = 0; k < 4096; k++) a[y][x] += b[y][k] * b[k][x];", {4096, 4096}),
              testing::AllOf(HasSubstr("staged"), HasSubstr("; then ")));
}

TEST(Choose, GivesSparseRowsLanesByTheirMeanLength) {
  const auto with_mean = [](std::int64_t length) {
    constexpr std::int32_t kRows = 1'000'000;
    const ir::Kernel kernel =
        kernel_of({.source = "let s = 0; for (let k = a[x]; k < a[x + 1]; k++) s ^= b[k]; return s;",
                   .grid = {kRows, 1, 1},
                   .shapes = {{kRows + 1}, {kRows * length}},
                   .input = ir::Element::i32});
    return choose(kernel, kLarge).schedules.front().lanes;
  };
  EXPECT_EQ(with_mean(5), 1U);
  EXPECT_EQ(with_mean(20), 4U);
  EXPECT_EQ(with_mean(500), 32U);
}

TEST(Choose, RunsALoopOnceForTheRowThatSharesIt) {
  EXPECT_THAT(summary_of(over_k("s += a[y][k]"), {3000, 3000, 1}, {{3000, 3000}}),
              testing::AllOf(HasSubstr("run once"), HasSubstr("lanes")));
}

TEST(Choose, GivesAStencilAnInterior) {
  const std::string source = "return a[y - 1][x] + a[y][Math.max(x - 1, 0)] + a[y + 1][x];";
  EXPECT_THAT(summary_of(source, {4000, 4000, 1}, {{4000, 4000}}), HasSubstr("interior, wide"));
  EXPECT_THAT(summary_of(source, {4000, 4000, 1}, {{4000, 4000}}, true), HasSubstr("interior"));
}

TEST(Choose, SaysWhyItLeavesAKernelAlone) {
  EXPECT_THAT(summary_of("return x;", {100, 1, 1}, {}), HasSubstr("too little work"));
  EXPECT_THAT(summary_of("let n = 0; for (let v = x; v > y; v >>= 1) n++; return n;", {4000, 4000, 1}, {}),
              HasSubstr("different iterations"));
}

TEST(Choose, OffersOnlyWhatASmallDeviceCanRun) {
  constexpr gpu::DeviceModel kSmall{.invocations = 64, .shared_bytes = 2048, .cores = 1};
  for (const char* body : {"s += a[y][k] * a[k][x]", "s += a[x][k]", "s += a[x][y]"}) {
    const ir::Kernel kernel = kernel_of({.source = over_k(body), .grid = {500, 500, 1}, .shapes = {{500, 500}}});
    for (const gpu::Schedule& schedule : choose(kernel, kSmall).schedules) {
      const ir::Kernel launch = plan_launches(kernel, schedule, kSmall, {}).launches.front();
      EXPECT_LE(launch.group.invocations, kSmall.invocations) << to_text(schedule);
      EXPECT_LE(features_of(launch).shared_bytes, kSmall.shared_bytes) << to_text(schedule);
    }
  }
}

}  // namespace
}  // namespace polykern::test
