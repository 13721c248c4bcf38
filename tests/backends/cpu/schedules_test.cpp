// Holds each of the cpu backend's transformations against the interpreter, forced on at sizes that leave remainders,
// and checks that large kernels get them unasked.
#include <gmock/gmock.h>

#include <cmath>
#include <string>
#include <vector>

#include "ir/builder.hpp"
#include "ir/term.hpp"
#include "tests/backends/gpu/schedule/samples.hpp"
#include "tests/backends/support/suite.hpp"

namespace polykern::test {
namespace {

using ir::Element;
using ir::Op;
using testing::HasSubstr;

std::string summary_of(const PluginDevice& device, const PluginDevice::Program& program) {
  return device.table().summary(device.handle(), program.get());
}

/// A loop over `k` that updates `s`.
std::string loop(const std::string& first, const std::string& iterations, const std::string& body,
                 const std::string& result = "s") {
  return "let s = " + first + "; for (let k = 0; k < " + iterations + "; k++) { " + body + " } return " + result + ";";
}

std::string window(const std::string& rows, const std::string& tap) {
  return "const h = a.length, w = a[0].length; let s = 0; for (" + rows +
         ") for (let i = -2; i <= 2; i++) s += " + tap + "; return s;";
}

const std::string kProduct = loop("0", "b.length", "s += a[y][k] * b[k][x];");
const std::string kClamped = "a[Math.min(Math.max(y + j, 0), h - 1)][Math.min(Math.max(x + i, 0), w - 1)]";
const std::string kDown = "let j = -2; j <= 2; j++";

/// With the words that their summaries have, at fixed shapes.
std::vector<Sample> own_samples() {
  const std::string chunked = "16 iterations at a time, packed what rows share";
  const std::string stacked = "shared reads between rows";
  const std::string spread = "spread a reduction";
  const std::string transposed = "turned a tile round";
  return {
      {"several_tiles", kProduct, {139, 53, 1}, {{53, 37}, {37, 139}}, "", chunked},
      {"both_packed",
       loop("b[x][0]", "41", "s += a[k][y] * b[x][k];", "s < 0 ? y : s"),
       {35, 29, 1},
       {{41, 29}, {35, 41}},
       "",
       chunked + ", packed what columns share"},
      {"two_variables",
       "let at = -1; " + loop("1e9", "35", "const v = a[y][k] + b[k][x]; if (v < s) { s = v; at = k; }", "[at, s]"),
       {19, 7, 1},
       {{7, 35}, {35, 19}},
       "",
       chunked},
      {"no_room_to_carry",
       "let t = 0; " + loop("0", "35", "s += a[y][k] * b[k][x]; t += b[k][x];", "s - t"),
       {19, 7, 1},
       {{7, 35}, {35, 19}},
       "",
       "step, packed"},
      {"breaking",
       loop("0", "40", "if (b[k][x] > 90) break; s += a[y][k] * b[k + 1][x];"),
       {19, 7, 1},
       {{7, 40}, {40, 19}},
       "",
       "step, packed"},
      {"no_iterations",
       loop("5", "(a[0][0] - 200 | 0)", "s += a[y][k] * b[k][x];"),
       {9, 3, 1},
       {{3, 4}, {4, 9}},
       "",
       chunked},
      {"bounds_by_cell",
       loop("0", "x", "s += a[y][k] * b[k][x];"),
       {21, 7, 1},
       {{7, 21}, {21, 21}},
       "",
       "bounds differ"},
      {"recurrence",
       loop("1", "a.length", "s = (s * 3 + a[k][x]) % 1000;", "s + 1"),
       {43, 1, 1},
       {{20, 43}},
       "",
       "3 iterations at a time"},
      {"many_rows", loop("x", "301", "s += a[z][y][x][k];"), {19, 6, 2}, {{2, 6, 19, 301}}, "", spread},
      {"normalized", loop("0", "70", "s += a[y][k];", "a[y][x] - s"), {70, 6, 1}, {{6, 70}}, "", "once a row"},
      {"row_of_bytes",
       loop("0", "131", "s ^= a[x][k];"),
       {11, 1, 1},
       {{11, 131}},
       "",
       spread,
       Element::u8,
       Element::i32},
      {"nearest",
       loop("1e9", "19",
            "let d = 0; for (let j = 2; j < 22; j++) d += Math.abs(a[y][x][j] - b[k][j]); s = Math.min(s, d + s / 4);"),
       {75, 2, 1},
       {{2, 74, 21}, {19, 22}},
       "",
       "own row"},
      {"long_search",
       "let at = -1; " + loop("0", "1001", "if (a[k][x] > s) { s = a[k][x]; at = k; }", "[s, at]"),
       {3, 1, 1},
       {{1001, 3}},
       "",
       "split into 3 parts"},
      {"transpose", "return a[x][y];", {37, 35, 1}, {{37, 35}}, "", transposed},
      {"rotated_bytes",
       "return a[z][36 - x][y];",
       {37, 21, 2},
       {{2, 37, 21}},
       "",
       transposed,
       Element::i8,
       Element::i8},
      {"halves",
       "return a[x][y] + a[x + 1][y - 1];",
       {20, 19, 1},
       {{20, 19}},
       "",
       transposed,
       Element::u16,
       Element::u16},
      {"odd_height", window(kDown, kClamped), {91, 7, 1}, {{7, 91}}, "", stacked},
      {"upward",
       window("let j = 1; j >= -1; j--", "a[y + j][x + i] * (j + 2)"),
       {91, 6, 1},
       {{6, 91}},
       "",
       stacked,
       Element::i16,
       Element::i32},
      {"pixels",
       window("let j = 0; j < 2; j++", kClamped + "[0] - " + kClamped + "[3]"),
       {75, 3, 1},
       {{3, 75, 4}},
       "",
       stacked,
       Element::u8},
      {"interior",
       "return a[y - 1][2 * x - 3] + a[y + 1][2 * x + 5] - a[y][259 - 2 * x] + (x <= 2 || y >= 34 ? 1 : 0) + "
       "a[Math.max(y - 1, 0)][Math.min(2 * x, a[0].length - 4)];",
       {131, 36, 1},
       {{36, 260}}},
      {"butterflies",
       "const i = (x >> 2) * 2 + (x & 1); return [a[y][i][0] - a[y][i + 64][1], a[y][x ^ 5][1] + a[y][x - 3 >> 1][0]];",
       {140, 4, 1},
       {{4, 130, 2}}},
      {"points", "return a[x - 1][2] * a[x][0] + a[x + 1][1] - a[x][2];", {75, 1, 1}, {{75, 3}}, "", "cells a step"},
  };
}

class Schedules : public Backend {};

TEST_P(Schedules, KeepTheMeaningAtSizesThatLeaveRemainders) {
  std::vector<polykern_option> options = GetParam().options;
  options.push_back({"optimize", "always"});
  const PluginDevice cpu(POLYKERN_CPU_PLUGIN, options);
  for (const Sample& sample : own_samples()) {
    for (const bool dynamic_shapes : {false, true}) {
      const auto [kernel, call] = trial_of(sample, dynamic_shapes);
      const PluginDevice::Program program = cpu.compile(kernel);
      EXPECT_TRUE(agrees_on(cpu, program, kernel, call)) << sample.name << (dynamic_shapes ? ", dynamic" : "");
      if (dynamic_shapes) continue;
      EXPECT_THAT(summary_of(cpu, program), HasSubstr(sample.done)) << sample.name;
    }
  }
}

TEST(Cpu, ForcedSchedulesKeepTheMeaningOfWhatGpusSchedule) {
  const PluginDevice cpu(POLYKERN_CPU_PLUGIN, {{"optimize", "always"}});
  for (const Sample& sample : samples()) {
    const auto [kernel, call] = trial_of(sample);
    EXPECT_TRUE(agrees_on(cpu, cpu.compile(kernel), kernel, call)) << sample.name;
  }
}

TEST_P(Schedules, InlinedFunctionsKeepTheirAccuracyAndSpecialCases) {
  std::vector<double> values{0, -0.0, 1, -1, 8, 88.7228, 88.7229, -87.33, -104, 2e-38, 3e38, -3e38, 1e7, 1e20};
  values.insert(values.end(), {HUGE_VAL, -HUGE_VAL, std::nan("")});
  for (int step = -900; step <= 900; ++step) {
    values.insert(values.end(), {step * 0.0971, std::exp(step * 0.0961), 1 + (step * 1e-5)});
  }
  const Call call{.grid = {static_cast<std::int32_t>(values.size()), 1, 1},
                  .inputs = {Array::of(Element::f32, values)}};
  for (const Op op : {Op::exp, Op::log, Op::sin, Op::cos, Op::tanh, Op::log2}) {
    ir::Builder b(outline_for(call, {{Element::f32}}));
    b.outline().relaxed = true;
    b.emit(0, 0, b.apply(op, {b.read(0, {b.cell(0)})}));
    const bool periodic = op == Op::sin || op == Op::cos;
    EXPECT_TRUE(agrees(std::move(b).finish(), call, {.relative = 1e-6, .floor = periodic ? 1.0 : 0.0}));
  }
}

TEST_P(Schedules, ExponentialsOfNegativeNumbersKeepTheirAccuracyAndSpecialCases) {
  std::vector<double> values{0, -0.0, 1e-30, 87.33, 87.5, 88, 104, 3e38, HUGE_VAL, std::nan("")};
  for (int step = 0; step < 900; ++step) values.push_back(step * 0.0971);
  const Call call{.grid = {static_cast<std::int32_t>(values.size()), 1, 1},
                  .inputs = {Array::of(Element::f32, values)}};
  ir::Builder b(outline_for(call, {{Element::f32, {3}}}));
  b.outline().relaxed = true;
  const ir::Term size = abs(term(b, b.read(0, {b.cell(0)})));
  // The last two are positive, and the very last is so only through the sign of a zero.
  for (std::uint32_t component = 0; const ir::Term power : {-size, size, -size / (size * -0.0)})
    b.emit(0, component++, power.apply(Op::exp).value);
  EXPECT_TRUE(agrees(std::move(b).finish(), call, {.relative = 1e-6}));
}

INSTANTIATE_TEST_SUITE_P(, Schedules, testing::ValuesIn(subjects()), testing::PrintToStringParamName());

TEST(Cpu, LargeKernelsGetTheirSchedulesUnasked) {
  const PluginDevice cpu(POLYKERN_CPU_PLUGIN, {});
  const PluginDevice plain(POLYKERN_CPU_PLUGIN, {{"optimize", "off"}});
  const std::vector<std::int64_t> square{3001, 3001};
  const std::vector<Sample> large{
      {"product", kProduct, {3001, 3001, 1}, {square, square}, "", "packed what rows share"},
      {"min_plus",
       loop("Infinity", "3001", "s = Math.min(b[x][k] + a[k][y], s);"),
       {3001, 3001, 1},
       {square, square},
       "",
       "packed what columns share"},
      {"row_maxima", loop("0", "3001", "if (a[x][k] > s) s = a[x][k];"), {3001, 1, 1}, {square}, "", "spread"},
      {"ordered", loop("0", "3001", "s = s / 2 + a[x][k];"), {3001, 1, 1}, {square}, "", "must keep their order"},
      {"column_sums", loop("0", "3001", "s += a[k][x];"), {3001, 1, 1}, {square}, "", "8 iterations at a time"},
      {"transpose", "return a[x][y];", {3001, 3001, 1}, {square}, "", "in the cache, streamed stores"},
      {"blur", window(kDown, kClamped), {3001, 3001, 1}, {square}, "", "shared reads"},
  };
  for (const Sample& sample : large) {
    EXPECT_THAT(summary_of(cpu, cpu.compile(kernel_of(sample))), HasSubstr(sample.done)) << sample.name;
  }
  const Sample short_sums{"short_sums", loop("0", "21", "s += a[x][k];"), {300001, 1, 1}, {{300001, 21}}};
  EXPECT_THAT(summary_of(cpu, cpu.compile(kernel_of(short_sums))), testing::Not(HasSubstr("spread")));
  const Sample short_rows{"short_rows", "return x + y;", {37, 300000, 1}};
  EXPECT_THAT(summary_of(cpu, cpu.compile(kernel_of(short_rows))), testing::Not(HasSubstr("streamed")));
  EXPECT_THAT(summary_of(plain, plain.compile(kernel_of(large.front()))), testing::EndsWith("step, optimize is off"));
}

TEST(Cpu, RunsMayStartAndEndInTheMiddleOfARowOrAPlane) {
  const PluginDevice cpu(POLYKERN_CPU_PLUGIN, {{"threads", "7"}, {"optimize", "always"}});
  const std::vector<Sample> odd{
      {"few_rows", "return a[y][x] + a[z][x + 1] * y;", {9001, 5, 3}, {{5, 9001}}},
      {"many_rows", "return a[y][x] + a[z][x + 1] * y;", {67, 151, 13}, {{151, 67}}},
      {"down_columns", "return a[x][y + z] + a[x + 1][2 * y] + a[x][y >> 1];", {203, 101, 3}, {{203, 203}}},
      {"turned", "return a[z][x][y];", {203, 151, 3}, {{3, 203, 151}}},
      {"batched", loop("0", "37", "s += a[z][y][k] * b[z][k][x];"), {83, 115, 3}, {{3, 115, 37}, {3, 37, 83}}},
  };
  for (const Sample& sample : odd) {
    const auto [kernel, call] = trial_of(sample);
    EXPECT_TRUE(agrees_on(cpu, cpu.compile(kernel), kernel, call)) << sample.name;
  }
}

TEST(Cpu, ThreadsShareTheTilesOfLargeLaunches) {
  const PluginDevice cpu(POLYKERN_CPU_PLUGIN, {{"threads", "2"}});
  const std::vector<Sample> medium{
      {"product", kProduct, {141, 103, 1}, {{103, 270}, {270, 141}}},
      {"few_rows", kProduct, {301, 7, 1}, {{7, 300}, {300, 301}}},
      {"total", loop("0", "a.length", "s += a[k];"), {1, 1, 1}, {{200001}}},
      {"few_sums", loop("0", "50001", "s += a[x][k];"), {3, 1, 1}, {{3, 50001}}},
      {"column_sums", loop("0", "601", "s += a[k][x];"), {501, 1, 1}, {{601, 501}}},
      {"transpose", "return a[x][y];", {531, 301, 1}, {{531, 301}}},
      {"streamed", "return [x, y, x - y];", {1201, 1201, 1}},
  };
  for (const Sample& sample : medium) {
    const auto [kernel, call] = trial_of(sample);
    EXPECT_TRUE(agrees_on(cpu, cpu.compile(kernel), kernel, call)) << sample.name;
  }
}

}  // namespace
}  // namespace polykern::test
