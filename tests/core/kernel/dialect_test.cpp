// The dialect of gpu.js. Flat reads are held against `x + width * (y + height * z)`.
#include <gmock/gmock.h>
#include <polykern/polykern.hpp>

#include <numeric>

#include "tests/core/expect.hpp"

namespace {

using testing::ElementsAre;

/// 1, 2, 3 and so on.
pk::Tensor counting(const pk::Shape& shape) {
  Floats numbers(static_cast<std::size_t>(shape.count()));
  std::iota(numbers.begin(), numbers.end(), 1.0F);
  return pk::reshape(reference().tensor(numbers), shape);
}

/// A kernel of `a`, in which `x` is the cell. It has four cells unless the settings say otherwise.
pk::Kernel for_gpu_js(const std::string& body, pk::Settings settings = {}) {
  if (settings.dialect == pk::Dialect::strict) settings.dialect = pk::Dialect::gpu_js;
  if (!settings.output.x) settings.output.x = 4;
  return reference().kernel("function (a) { const {x} = this.thread; " + body + " }", settings);
}

Floats gpu_js(const std::string& body, const pk::Argument& a, const pk::Settings& settings = {}) {
  return floats(for_gpu_js(body, settings)(a));
}

float first_cell(const std::string& body, const pk::Settings& settings = {}) { return gpu_js(body, 7, settings)[0]; }

TEST(Dialect, TooFewIndicesReadFlatAndGiveZeroBeyondTheWholeArray) {
  EXPECT_THAT(gpu_js("return a[x * 3 - 1];", counting({2, 3})), ElementsAre(0, 3, 6, 0));
  EXPECT_THAT(gpu_js("return a[x * 4 - 1];", counting({2, 2, 3})), ElementsAre(0, 4, 8, 12));
  EXPECT_THAT(gpu_js("return a[x + 1][x - 1];", counting({2, 2, 3})), ElementsAre(3, 7, 11, 0));
  EXPECT_THAT(gpu_js("return a[x + 0.5] + a[NaN] + a[1 / 0];", counting({4, 1})), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(gpu_js("return this.constants.c[x];", 0, {.constants = {{"c", counting({2, 2})}}}),
              ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(gpu_js("return a[x + 2];", counting({2, 3}), {.dynamic_arguments = true}), ElementsAre(3, 4, 5, 6));
}

TEST(Dialect, AShortReadIsANumberWhereverOneIsNeeded) {
  for (const char* body : {
           "return Math.abs(-a[x]);",
           "let sum = a[x]; sum += 0; return sum;",
           "let v = 0; v = a[x]; return v;",
           "let v = a[0], w; for (let i = 0; i <= x; i++) { w = v; v = i + 2; } return w;",
           "let v; if (x < 2) v = a[x]; else v = a[x]; return v;",
           "return x < 3 ? a[x] : 4;",
           "return (x > 8 ? 0 : a[x]) ? x + 1 : 0;",
           "function f(v) { if (v > 3) return 4; return v; } return f(a[x]);",
           "const v = [a[x], 0]; v[1] = a[x]; return (v[0] + v[1]) / 2;",
           "return a[a[x] - 1];",
           "return (a[x] ?? 9) || 9;",
           "let b = a; b = a; return a[x] === undefined ? 9 : b[x];",
       }) {
    EXPECT_THAT(gpu_js(body, counting({2, 2})), ElementsAre(1, 2, 3, 4)) << body;
  }
  EXPECT_THAT(gpu_js("return a[1][x] ?? -1;", counting({2, 1, 3})), ElementsAre(4, 5, 6, -1));
  EXPECT_ERROR(SourceError, "a number in one place", gpu_js("let v = 0; v = a; return 0;", counting({2, 2})));
}

TEST(Dialect, RowsAreStillRows) {
  const pk::Tensor a = counting({2, 3});
  EXPECT_THAT(gpu_js("const row = a[1]; return row[x];", a), ElementsAre(4, 5, 6, 0));
  EXPECT_THAT(gpu_js("const at = (row) => row[x] + row.length; return at(a[0]);", a), ElementsAre(4, 5, 6, 3));
  EXPECT_THAT(gpu_js("return a[x - 1] ? a[x - 1][2] : -1;", a), ElementsAre(-1, 3, 6, -1));
  EXPECT_THAT(gpu_js("return a[1];", a, {.output = {1}, .return_type = "Array(3)"}), ElementsAre(4, 5, 6));
}

TEST(Dialect, SurplusIndicesBelongToAxesOfSizeOne) {
  EXPECT_THAT(gpu_js("return a[0][x];", counting({3})), ElementsAre(1, 2, 3, 0));
  EXPECT_THAT(gpu_js("return a[x][0];", counting({3})), ElementsAre(1, 0, 0, 0));
  EXPECT_THAT(gpu_js("return a[0][0][x] + a[0][x][1];", counting({1, 3})), ElementsAre(3, 2, 3, 0));
}

TEST(Dialect, OnlyAnInputRunsOnIntoItsNextRow) {
  const pk::Settings input{.argument_types = {"Input"}};
  EXPECT_THAT(gpu_js("return a[1][x * 2 - 1];", counting({2, 3})), ElementsAre(0, 5, 0, 0));
  EXPECT_THAT(gpu_js("return a[1][x * 2 - 1] ?? -1;", counting({2, 3}), input), ElementsAre(3, 5, -1, -1));
  EXPECT_THAT(gpu_js("return a[0][x][x];", counting({2, 2, 2}), input), ElementsAre(1, 4, 7, 0));
}

TEST(Dialect, ARowOfVectorsIsOneWhateverTheOutputsSize) {
  for (const char* type : {"Array2D(2)", "ArrayTexture(2)"}) {
    EXPECT_THAT(
        gpu_js("const row = a[1]; return row[x];", counting({2, 2, 2}), {.output = {1}, .argument_types = {type}}),
        ElementsAre(5, 6));
  }
  EXPECT_THAT(gpu_js("const row = a[1]; return row[0];", counting({2, 2, 2}),
                     {.output = {1}, .argument_types = {"Array2D(2)"}}),
              ElementsAre(5, 6));
}

TEST(Dialect, DeclaredVectorsAreCells) {
  const pk::Settings pairs{.output = {2}, .argument_types = {"ArrayTexture(2)"}};
  EXPECT_THAT(gpu_js("return a[x];", counting({2, 2}), pairs), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(gpu_js("return a[x];", counting({1, 3}), pairs), ElementsAre(1, 2, 3, 0, 0, 0));
  EXPECT_THAT(gpu_js("return a[0][0][x];", counting({2, 2}), pairs), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(gpu_js("return a[x + 2];", counting({2, 2, 2}), pairs), ElementsAre(5, 6, 7, 8));
  EXPECT_THAT(gpu_js("const p = a[x + 2]; return p[0] + p.g;", counting({2, 2, 2}), pairs), ElementsAre(11, 15));
  EXPECT_THAT(gpu_js("const row = a[1]; return row[x];", counting({2, 2, 2}), pairs), ElementsAre(5, 6, 7, 8));
  EXPECT_THAT(gpu_js("const p = a[x]; p[0] = 9; return [p[0], a[x][0]];", counting({2, 2}), pairs),
              ElementsAre(9, 1, 9, 3));
  EXPECT_ERROR(SourceError, "where a number is needed", gpu_js("return a[x] + 1;", counting({2, 2}), pairs));
  EXPECT_THAT(gpu_js("return same(a[x]);", counting({2, 2}),
                     {.output = {2}, .functions = {{"const same = (v) => v", {"Array(2)"}}}, .argument_types = {""}}),
              ElementsAre(1, 2, 3, 4));
}

TEST(Dialect, ResultsAreFloatsWhateverIsDeclared) {
  const pk::Results results = for_gpu_js("return big(a);", {.map = {"const big = (v) => v * 2 ** 30"}}).results(1000);
  EXPECT_EQ(results.result.dtype(), pk::DType::f32);
  EXPECT_EQ(results.map.at("0").dtype(), pk::DType::f32);
  EXPECT_EQ(first_cell("return a / 2;", {.return_type = "Integer"}), 3.5);
  EXPECT_EQ(for_gpu_js("return a;", {.precision = pk::Precision::double_})(1).dtype(), pk::DType::f64);
  EXPECT_EQ(for_gpu_js("return a;", {.return_type = "i32"})(1).dtype(), pk::DType::i32);
}

TEST(Dialect, ADeclaredIntegerIsTruncated) {
  EXPECT_EQ(gpu_js("return a;", -2.75, {.argument_types = {"Integer"}})[0], -2);
  EXPECT_EQ(first_cell("return f(a / 2);", {.functions = {{"const f = (v) => v", {{"v", "Integer"}}}}}), 3);
  EXPECT_EQ(first_cell("return f(a);", {.functions = {{"const f = (v) => v / 2", {}, "Integer"}}}), 3);
}

TEST(Dialect, TakesWhatGpuJsLetsThrough) {
  EXPECT_EQ(first_cell("const c = 1; c += a; return c;"), 8);
  EXPECT_EQ(first_cell("function f(v) { if (v > 0) return v; } return f(a, 1);"), 7);
  EXPECT_EQ(first_cell("function f() { return 1; } function f() { return 2; } return f();"), 2);
  EXPECT_EQ(first_cell("let s = 0; switch (a) { case 6: case 7: s += 1; default: s += 2; } return s;"), 1);
  EXPECT_EQ(first_cell("let least = 1e300; if (a < least) least = a; return least + 1e-300;"), 7);
  EXPECT_EQ(first_cell("return size;", {.constants = {{"size", 3}}}), 3);
}

TEST(Dialect, TakesTheOutputOfBundlers) {
  for (const char* call :
       {"(0, _lib.add)(a, 1)", "lib_1.math.add(a, 1)", "Object(_lib__0__[\"add\"])(a, 1)", "(0, lib['add'])(a, 1)",
        "this.add(a, 1)", "_this.thread.x + _this.output.x * 2", "_slicedToArray([a, 8], 2)[1]",
        "(0, _slicedToArray2.default)([8], 1)[0]", "__name((v) => v + 1, 'next')(a)"}) {
    const pk::Settings adding{.functions = {"function add(p, q) { return p + q; }"}};
    EXPECT_EQ(first_cell(std::string("'use strict'; return ") + call, adding), 8) << call;
  }
  EXPECT_EQ(first_cell("var _this = this, _a = _this.output, w = _a.x; return void 0 === w ? !0 : w;"), 4);
  EXPECT_ERROR(SourceError, "`lib` is not defined", first_cell("return lib.add(a, 1);"));
}

TEST(Dialect, TheLastHelperOfANameCountsAndOnlyOnceItIsNamed) {
  const pk::Settings helpers{.functions = {"const f = () => 1", "const f = function own() { return 2; }",
                                           "function wild(v) { return /#/.test(v); }", "const lost = () => outer"}};
  EXPECT_EQ(first_cell("const lost = 1; return f() + own() + lost;", helpers), 5);
  EXPECT_ERROR(SourceError, "`#`", first_cell("return wild(a);", helpers));
  EXPECT_ERROR(SourceError, "`outer` is not defined", first_cell("return lost();", helpers));
  const char* twice = "function twice(v) { return 2 * v; }";
  const pk::Kernel both = for_gpu_js("return twice(a) + 1;", {.output = {1}, .functions = {twice}, .map = {twice}});
  EXPECT_THAT(floats(both.results(2).map.at("0")), ElementsAre(4));
  EXPECT_ERROR(SourceError, "declared twice", for_gpu_js("return twice(a);", {.map = {twice, twice}}));
}

TEST(Dialect, TheLoopLimitEndsAllButPlainLoops) {
  const auto count = [](const std::string& loop) {
    return first_cell("const six = 6; let n = 0; " + loop + " return n;",
                      {.constants = {{"five", 5}}, .loop_max_iterations = 3});
  };
  EXPECT_EQ(count("for (let i = 0; i < this.constants.five; i++) n++;"), 5);
  EXPECT_EQ(count("for (let i = 0; i < six + this.output.x; i++) n++;"), 10);
  for (const char* loop : {"for (let i = 0; i < a; i++) n++;", "for (let i = 2; i <= a; i += 1) n++;",
                           "for (let i = a; i > 0; i--) n++;", "const m = a; for (let i = 0; i < m; i++) n++;",
                           "for (let i = 0; i < six * 2; i++) n++;", "for (let i = 0, j = 0; i < 9; i++) n++;",
                           "for (let i = 0; i < a; i++) { i++; n++; }", "while (n++ < 9);", "do n++; while (true);"}) {
    EXPECT_EQ(count(loop), 3) << loop;
  }
  EXPECT_EQ(first_cell("let n = 0; while (n < 2000) n++; return n;"), 2000);
}

TEST(Dialect, ColoursAreRoundedAsOnAGpuOrOnACanvas) {
  const auto drawn = [](pk::Dialect dialect) {
    return ints(for_gpu_js("this.color(0.25, 0.5, a / 255, 0.1);",
                           {.output = {1, 1}, .graphical = true, .dialect = dialect})(51));
  };
  EXPECT_THAT(drawn(pk::Dialect::gpu_js), ElementsAre(64, 128, 51, 25));
  EXPECT_THAT(drawn(pk::Dialect::gpu_js_canvas), ElementsAre(63, 127, 51, 25));
}

}  // namespace
