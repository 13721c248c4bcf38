// Holds the cpu backend's code for ragged loops and for tuples against the interpreter.
#include <gmock/gmock.h>

#include <cmath>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "ir/builder.hpp"
#include "ir/term.hpp"
#include "tests/backends/gpu/schedule/samples.hpp"
#include "tests/backends/support/suite.hpp"

namespace polykern::test {
namespace {

using ir::Element;
using testing::HasSubstr;

class Irregular : public Backend {
 protected:
  static void expect_to_agree(const Trial& trial, const std::string& words, const PluginDevice& cpu = device()) {
    const PluginDevice::Program program = cpu.compile(trial.kernel);
    EXPECT_TRUE(agrees_on(cpu, program, trial.kernel, trial.call));
    EXPECT_THAT(cpu.table().summary(cpu.handle(), program.get()), HasSubstr(words));
  }
};

constexpr std::int64_t kTerms = 1200;

/// Rows of every length up to three of the widest vectors, and then some that run backwards or leave the elements.
std::vector<double> row_starts() {
  std::vector<double> starts{0};
  for (int length = 0; length < 49; ++length) starts.push_back(starts.back() + length);
  starts.insert(starts.end(), {kTerms, 900, -70, 3, -1, 60, kTerms - 50, kTerms + 1, kTerms + 50});
  return starts;
}

/// The rows' bounds are in `a`, and their elements in `b`.
Trial over_rows(const std::string& body, const std::string& result, Element element, const std::vector<double>& starts,
                bool dynamic_shapes = false) {
  const auto rows = static_cast<std::int32_t>(starts.size());
  const std::string source =
      "let s = 1, at = -1, k = a[x]; for (; k < a[x + 1]; k++) { " + body + " } return " + result + ";";
  Trial trial = trial_of({"rows", source, {rows - 1, 1, 1}, {{rows}, {kTerms}}, "", "", element}, dynamic_shapes);
  trial.call.inputs[0] = Array::of(element, starts);
  return trial;
}

TEST_P(Irregular, RaggedRowsOfAnyLengthKeepTheirMeaning) {
  const std::vector<std::pair<std::string, std::string>> loops{
      {"s = s + b[k] * b[b[k]] | 0;", "s"},
      {"s ^= b[k - 2] + b[2 * k + 1];", "[s, k]"},
      {"if (b[k] < 0) continue; s = Math.max(s, b[k] + x);", "s"},
      {"const v = b[k] >> 5; if (v < s) { s = v; at = k; }", "[s, at]"},
      {"const v = b[k] >> 5; if (v >= s) { s = v; at = k; }", "[s, at]"},
      {"s = s * 3 + b[k] & 1023;", "s"},
      {"if (b[k] > 95) break; s |= 1 << (b[k] & 15);", "[s, k]"},
  };
  for (bool dynamic_shapes = false; const auto& [body, result] : loops) {
    SCOPED_TRACE(body);
    expect_to_agree(over_rows(body, result, Element::i32, row_starts(), dynamic_shapes), "bounds from data");
    dynamic_shapes = !dynamic_shapes;
  }
}

TEST_P(Irregular, RaggedRowsMayLieAtTheEndsOfTheIntegers) {
  // In 32 bits, twice the least would be in range.
  std::vector<double> starts{INT32_MAX - 70, INT32_MAX};
  starts.resize(20, INT32_MIN);
  starts.push_back(INT32_MIN + 70);
  expect_to_agree(over_rows("s ^= b[k] + b[2 * k] + k;", "s", Element::i32, starts), "bounds from data");
}

TEST_P(Irregular, RaggedRowsMayHaveFloatsForBounds) {
  std::vector<double> starts = row_starts();
  starts.insert(starts.end(), {2.5, 50, 90.5, -0.0, 3, std::nan(""), 7, -HUGE_VAL, -HUGE_VAL});
  expect_to_agree(over_rows("s += b[k] * b[b[k + 1]];", "[s, 1 / k]", Element::f32, starts), "bounds from data");
}

TEST_P(Irregular, TuplesKeepTheirMeaning) {
  const std::string unrolled = "a short row in each lane";
  const std::string merged = "merged short rows";
  const std::string pulls = "let f = 0; for (let k = 0; k < 41; k++) f += (a[k][x] - a[y][x]) * a[k][1]; return f;";
  const std::vector<Sample> tuples{
      {"scaled", "return a[y][x] * b[y] + b[x] - a[y][0];", {3, 77, 1}, {{77, 3}, {76}}, "", unrolled},
      {"pairs", "return [a[y][1 - x], this.output.x + this.output.y];", {2, 77, 1}, {{77, 2}}, "", unrolled},
      {"pixels", "return a[z + 1][y - 1][x] - a[z][y][3];", {3, 37, 3}, {{3, 37, 4}}, "", unrolled, Element::u8},
      {"matrices", "return a[z][x][y] + a[z][y][x];", {3, 2, 35}, {{35, 3, 3}}, "", unrolled},
      {"seven", "return x < 5 ? a[y][x + 2] : y;", {7, 35, 1}, {{35, 7}}, "", unrolled},
      {"alike", "return a[y][x] - b[1][y][x];", {3, 77, 1}, {{80, 3}, {2, 77, 3}}, "", merged},
      {"planes_alike", "return a[z][y][x] + this.output.y;", {3, 2, 35}, {{35, 2, 3}}, "", merged},
      {"planes_unlike", "return a[z][y][x] + b[y][x] + z;", {21, 2, 5}, {{5, 3, 21}, {2, 21}}, "", merged},
      {"rows_unlike", "return a[y][x];", {3, 77, 1}, {{77, 4}}, "", unrolled},
      {"forces", pulls, {3, 41, 1}, {{41, 3}}, "", unrolled},
  };
  std::vector<polykern_option> options = GetParam().options;
  options.push_back({"optimize", "always"});
  const PluginDevice forced(POLYKERN_CPU_PLUGIN, options);
  for (const Sample& sample : tuples) {
    SCOPED_TRACE(sample.name);
    expect_to_agree(trial_of(sample), sample.done);
    expect_to_agree(trial_of(sample, true), "", forced);
  }
}

TEST(Cpu, OneProgramServesTuplesOfManyLengths) {
  const PluginDevice cpu(POLYKERN_CPU_PLUGIN, {{"optimize", "always"}});
  const ir::Kernel kernel = kernel_of({"sum", "return a[y][x] + a[y][0];", {2, 2, 1}, {{2, 2}}}, true);
  const PluginDevice::Program program = cpu.compile(kernel);
  for (const std::int32_t width : {3, 1, 20, 3}) {
    for (const std::int64_t length : {3, 0, 4, 2}) {
      const Call call{.grid = {width, 19, 1}, .inputs = {Array::mixed(Element::f32, {19, length + 1})}};
      EXPECT_TRUE(agrees_on(cpu, program, kernel, call)) << width << " of " << length + 1;
    }
  }
}

TEST_P(Irregular, AGroupsLoopPutsItsResultsInAnyOrder) {
  constexpr std::int32_t kLength = 75;
  const Call call{.grid = {kLength, 1, 1}, .inputs = {Array::mixed(Element::i32, {kLength})}};
  ir::Builder b(outline_for(call, {{Element::i16}, {Element::i32}}));
  b.outline().group = {1, {kLength, 1, 1}};
  b.for_(b.i32(0), b.i32(kLength), 1, [&](ir::Value place, ir::Label) {
    b.put(0, place, b.read(0, {place}));
    b.put(1, (term(b, place) * 7 % kLength).value, place);
  });
  EXPECT_TRUE(agrees(std::move(b).finish(), call));
}

INSTANTIATE_TEST_SUITE_P(, Irregular, testing::ValuesIn(subjects()), testing::PrintToStringParamName());

}  // namespace
}  // namespace polykern::test
