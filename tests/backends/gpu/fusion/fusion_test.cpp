// Groups of stages as one launch, against the same stages one by one. The interpreter runs both, and so also refuses
// races, loads of what was never stored, and results that are not put exactly once.
#include "backends/gpu/fusion/fusion.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "backends/gpu/runtime/scheduler.hpp"
#include "ir/features.hpp"
#include "tests/backends/gpu/fusion/job.hpp"

namespace polykern::test {
namespace {

using testing::HasSubstr;
using Sizes = std::vector<std::int64_t>;

constexpr gpu::DeviceModel kLargeGpu{.invocations = 1024, .shared_bytes = 48 << 10, .cores = 132, .subgroup_size = 32};
constexpr gpu::Arithmetic kExact{ir::Fma::fused, ir::Division::exact, true};

std::string folded(std::int64_t count, const char* step, const char* first = "0") {
  return fmt::format("let m = {}; for (let k = 0; k < {}; k++) {}; return m;", first, count, step);
}

FusionJob repeated(const char* name, const Sizes& shape, const char* body, std::size_t times) {
  return {name, {{'r', shape}, {'f', shape}}, std::vector<JobStep>(times, {'r', shape, body})};
}

FusionJob relaxation(const Sizes& shape, std::size_t times) {
  return repeated("relaxation", shape, "return r[y - 1][x] + r[y + 1][x] - r[y][x - 1] - r[y][x + 1] + f[y][x];",
                  times);
}

FusionJob normalized(std::int64_t rows, std::int64_t length) {
  return {"normalized rows",
          {{'a', {rows, length}}, {'g', {length}}},
          {{'h', {rows, length}, "return a[y][x] + g[x];"},
           {'t', {rows}, folded(length, "m = Math.max(m, h[x][k])", "-Infinity")},
           {'s', {rows}, folded(length, "m += h[x][k] - t[x]", "5")},
           {'r', {rows, length}, "return (h[y][x] - t[y]) * g[x] + s[y];"}}};
}

FusionJob butterflies(std::int64_t rows, std::int64_t length) {
  FusionJob job{"butterflies", {{'r', {rows, length, 2}}}};
  for (std::int64_t span = 1; span < length; span *= 2) {
    job.steps.push_back({'r',
                         {rows, length},
                         fmt::format("const i = Math.floor(x / {}) * {} + x % {}, p = r[y][i], q = r[y][i + {}];"
                                     "return x & {} ? [p[0] - q[1], p[1] - q[0]] : [p[0] + q[0], p[1] + q[1]];",
                                     2 * span, span, span, length / 2, span)});
  }
  return job;
}

FusionJob nearest(std::int64_t points, std::int64_t centers, std::int64_t dimensions) {
  return {"nearest",
          {{'p', {points, dimensions}}, {'c', {centers, dimensions}}},
          {{'d', {points, centers}, folded(dimensions, "m += (p[y][k] - c[x][k]) ** 2")},
           {'r', {points}, folded(centers, "m = Math.min(m, d[x][k])", "Infinity")}}};
}

FusionJob with_varying(FusionJob job, std::set<std::int64_t> sizes) {
  job.varying = std::move(sizes);
  return job;
}

std::vector<FusionJob> stencil_jobs() {
  const Sizes image{9, 12};
  return {
      relaxation({13, 20}, 3),
      with_varying(relaxation({10, 11}, 2), {10, 11}),
      repeated("clamped", {14, 16}, "return r[Math.max(y - 1, 0)][x] - r[y][Math.min(x + 2, 15)] + x;", 2),
      repeated("fixed border", image, "if (x == 0 || y == 8) return r[y][x]; return r[y + 1][x - 1] + y;", 2),
      repeated("cube", {4, 5, 6}, "return r[z - 1][y][x] + r[z][y + 1][x] - r[z][y][x + 1] + 1;", 2),
      repeated("long filter", {50}, "let m = 1; for (let k = -9; k <= 9; k++) m += r[x + k]; return m;", 2),
      repeated("gather", image, "return r[y][x + (f[y][x] & 3)] + 1;", 2),
      {"sizes that differ, and a stored intermediate",
       {{'a', image}},
       {{'b', {11, 14}, "return a[y][x] + 1;"},
        {'c', {7, 9}, "return b[y + 2][x + 3] + b[y][x];"},
        {'r', image, "return c[y][x] - b[y + 3][x + 3];"}},
       "cr"},
      {"bytes and vectors",
       {{'a', image}},
       {{'b', image, "return [a[y][x] * 7, x, y, a[y][x + 1]];", ir::Element::u8},
        {'c', image, "return b[y][x - 1][(x + y) % 5] * 3;", ir::Element::i8},
        {'r', image, "return c[y - 1][x] + b[y][x][0];"}},
       "br"},
  };
}

std::vector<FusionJob> row_jobs() {
  const Sizes rows{5, 22};
  const char* search =
      "let m = 9, at = -1; for (let k = 1; k < 22; k++) if ((a[x][k] & 3) <= m) { m = a[x][k] & 3; at = k; }";
  return {
      normalized(5, 24),
      normalized(3, 5),
      with_varying(normalized(7, 37), {7}),
      butterflies(3, 16),
      nearest(7, 19, 18),
      with_varying(nearest(9, 20, 17), {9, 20}),
      repeated("shifts and mirrors", rows, "return r[y][x ^ 5] + r[y][21 - x] - r[y][x - 70] + r[y - 1][x + 1];", 2),
      {"a search",
       {{'a', rows}},
       {{'t', {5}, std::string(search) + "return [m, at];"}, {'r', rows, "return x == t[y][1] ? t[y][0] : a[y][x];"}},
       "tr"},
      {"a triangle, and a row as the last result",
       {{'a', rows}},
       {{'e', rows, "return a[y][x] + 1;"},
        {'r', {5}, "let m = 0; for (let k = 4 * x + 9; k >= x; k--) m += e[x][k]; return m;"}},
       "er"},
      {"a sum in order",
       {{'a', {3, 90}}},
       {{'e', {3, 90}, "return 3 ** (a[y][x] & 15) * 1.5;", ir::Element::i32},
        {'t', {3, 1}, folded(90, "m = (m * 3 + e[y][k]) & 255")},
        {'r', {3, 7}, "return t[y][0] + e[y][9 * x];"}}},
      {"columns", {{'a', {21, 6}}}, {{'t', {6}, folded(21, "m += a[k][x]")}, {'r', {21, 6}, "return a[y][x] - t[x];"}}},
      {"the middle axis",
       {{'a', {3, 18, 4}}},
       {{'t', {3, 4}, folded(18, "m += a[y][k][x]")}, {'r', {3, 18, 4}, "return a[z][y][x] - t[z][x];"}},
       "tr"},
  };
}

void expect_agreement(const std::vector<FusionJob>& jobs) {
  for (const FusionJob& job : jobs) {
    LoweredJob lowered(job);
    const auto expected = lowered.one_by_one();
    for (std::uint32_t seed = 1; seed <= 4; ++seed) {
      lowered.program.shuffle = seed;
      const gpu::DeviceModel device{.shared_bytes = seed % 3 == 0 ? 3000U : 16000U, .subgroup_size = 1U << seed % 3};
      SCOPED_TRACE(fmt::format("{}, seed {}", job.name, seed));
      const gpu::LaunchSequence plan = gpu::plan_fused_launch(lowered.program, std::nullopt, device, kExact);
      SCOPED_TRACE(plan.summary);
      EXPECT_EQ(lowered.fused(plan.launches.at(0)), expected);
    }
  }
}

/// The reason, or nothing if the stages are taken.
std::string refusal_of(const FusionJob& job, const gpu::DeviceModel& device = kLargeGpu) {
  try {
    gpu::require_fusible(LoweredJob(job).program, std::nullopt, device);
  } catch (const backend::Error& error) {
    return error.what();
  }
  return {};
}

TEST(FusedStages, ThatAreStencilsKeepTheirMeaning) { expect_agreement(stencil_jobs()); }

TEST(FusedStages, ThatWorkOnRowsKeepTheirMeaning) { expect_agreement(row_jobs()); }

TEST(FusedStages, NeedNoSharedMemoryForASmallHalo) {
  const Sizes image{4000, 4000};
  const FusionJob job{"corners",
                      {{'a', image}},
                      {{'g', image, "return [a[y][x + 1] - a[y][x - 1], a[y + 1][x] - a[y - 1][x], a[y][x]];"},
                       {'r', image, "return g[y - 1][x - 1][0] + g[y + 1][x + 1][1] + g[y][x + 1][2];"}}};
  EXPECT_THAT(gpu::plan_fused_launch(LoweredJob(job).program, std::nullopt, {.shared_bytes = 0}, kExact).summary,
              HasSubstr("halos computed by each invocation"));
}

TEST(FusedStages, KeepARowInRegisters) {
  const gpu::Schedule one_subgroup = gpu::parse_schedule("threads:32x4 run:4");
  const auto plan = gpu::plan_fused_launch(LoweredJob(normalized(4000, 768)).program, one_subgroup, kLargeGpu, kExact);
  EXPECT_EQ(features_of(plan.launches[0]).shared_bytes, 0U);
  std::size_t reads = 0;
  walk(plan.launches[0].body, [&](const ir::Instruction& any) { reads += any.names(ir::Names::input) ? 1U : 0U; });
  EXPECT_EQ(reads, 2 * 768U / 32 / 4) << "each of two inputs is read once, four elements at a time";
}

TEST(FusedStages, AreTakenWhereTheyGain) {
  EXPECT_EQ(refusal_of(relaxation({4000, 4000}, 4)), "");
  EXPECT_EQ(refusal_of(with_varying(relaxation({4001, 4000}, 4), {4000, 4001})), "");
  EXPECT_EQ(refusal_of(with_varying(normalized(4000, 1001), {4000})), "");
  EXPECT_EQ(refusal_of(butterflies(4000, 256)), "");
  EXPECT_EQ(refusal_of(nearest(1'000'000, 256, 32)), "");
}

TEST(FusedStages, AreDeclinedWhereTheyWouldLose) {
  EXPECT_THAT(refusal_of(repeated("wide", {4000, 4000}, "return r[y - 4][x - 4] + r[y + 4][x + 4];", 6)),
              HasSubstr("faster"));
  EXPECT_NE(refusal_of(nearest(100'000, 256, 512)), "");
}

TEST(FusedStages, AreDeclinedWhereNoTileHoldsWhatTheyRead) {
  EXPECT_THAT(refusal_of(repeated("transposed", {99, 99}, "return r[x][y];", 2)), HasSubstr("more than one axis"));
  EXPECT_THAT(refusal_of(normalized(9, 30'000), {}), HasSubstr("no tile"));
  FusionJob shrinking = relaxation({20, 20}, 1);
  shrinking.steps.push_back({'s', {10, 10}, "return r[y + 1][x];"});
  shrinking.outputs = "rs";
  EXPECT_THAT(refusal_of(shrinking), HasSubstr("more cells than the last stage"));
}

TEST(FusedStages, AreDeclinedWithoutTheOptimizerOrEnoughBuffers) {
  const LoweredJob job(relaxation({4000, 4000}, 2));
  const auto offer = [&](backend::Properties options, std::uint64_t bindings) {
    return [=, &job]() mutable {
      gpu::Scheduler(options).require_fusible(job.program, {.model = kLargeGpu, .bindings = bindings});
    };
  };
  EXPECT_NO_THROW(offer({}, 4)());
  EXPECT_THROW(offer({}, 3)(), backend::Error) << "the control buffer may need a binding too";
  EXPECT_THROW(offer({{"optimize", "off"}}, 4)(), backend::Error);
}

TEST(FusedStages, AreDeclinedIfALoopMightNotEndOnTheHalosValues) {
  const char* body =
      "let n = 0; for (let v = r[x - 1] | 0; v != 1; v = v & 1 ? 3 * v + 1 | 0 : v >> 1) n++; return n + 1;";
  EXPECT_THAT(refusal_of(repeated("collatz", {9999}, body, 2)), HasSubstr("loops"));
}

}  // namespace
}  // namespace polykern::test
