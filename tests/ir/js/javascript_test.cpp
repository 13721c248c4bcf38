// What the front end and the simplifying passes make of a kernel, and what the front end says of a wrong one. The
// conformance cases hold both to the language's meaning.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <string>

#include "ir/features.hpp"
#include "ir/js/program.hpp"
#include "ir/transform/simplify/simplify.hpp"

namespace polykern::ir {
namespace {

using testing::HasSubstr;

/// For 100 x 100 cells, with `a` a 100 x 100 tensor and `n` a whole number from 1 to 1000.
Kernel simplified(const std::string& body) {
  const Bounds side = Bounds::exactly(100);
  const Signature signature{.grid = {side, side, Bounds::exactly(1)},
                            .arguments = {TensorType{{Element::f32, {side, side}}}, Scalar{Type::i32, {1, 1000}}}};
  return simplify(js::Program({"function (a, n) { const {x, y} = this.thread; " + body + " }"}).compile(signature));
}

template <typename Test>
int count_if(const Kernel& kernel, Test test) {
  int found = 0;
  walk(kernel.body, [&](const Instruction& instruction) { found += test(instruction) ? 1 : 0; });
  return found;
}

int count(const Kernel& kernel, Op op) {
  return count_if(kernel, [&](const Instruction& instruction) { return instruction.op == op; });
}

int checked_reads(const Kernel& kernel) {
  return count_if(
      kernel, [](const Instruction& read) { return read.op == Op::read && !(read.in_range(0) && read.in_range(1)); });
}

bool needs_64_bits(const std::string& body) {
  const Features features = features_of(simplified(body));
  return features.i64 || features.f64;
}

std::string refusal_of(js::Sources sources) {
  try {
    return std::to_string(js::Program(std::move(sources)).compile({}).value_count) + " values, and no refusal";
  } catch (const js::SourceError& error) {
    return error.what();
  }
}

std::string repeated(const std::string& text, int times) {
  std::string all;
  for (int time = 0; time < times; ++time) all += text;
  return all;
}

TEST(Numbers, StayIn32BitsWhereTheLanguageSaysSo) {
  EXPECT_FALSE(needs_64_bits("return a[y][(x + n) % this.output.x];"));
  EXPECT_FALSE(needs_64_bits("let s = x; for (let i = 0; i < n; i++) s = (s * 1664525 + 1013904223) >>> 0; return s;"));
  EXPECT_FALSE(needs_64_bits("let product = 1; for (let i = 1; i < n; i++) product *= i; return product * 0.5;"));
  EXPECT_FALSE(needs_64_bits("let turns = 0; while (turns < n && a[0][turns % 100] < x) turns++; return turns;"));
  EXPECT_FALSE(needs_64_bits(
      "return a[Math.floor(a[y][x]) + 1][Math.floor(Math.sqrt(x * x + y * y))] + Math.floor(x / n * 7);"));
  EXPECT_FALSE(needs_64_bits(R"(let re = 3 * x / n - 2, im = 3 * y / n - 1, steps = 0;
    for (; steps < 99 && re * re + im * im < 4; steps++) [re, im] = [re * re - im * im + x / n, 2 * re * im + y / n];
    return steps;)"));
  EXPECT_FALSE(needs_64_bits("return Math.floor(a[y][x]) % 3;"));
  for (const std::string test : {"d * d <= n", "d + 3 < n", "2 * d + 1 < n", "n - d > x", "d * n < 5000"})
    EXPECT_FALSE(needs_64_bits("let d = 2; while (" + test + " && a[0][d] > 0) d++; return d;")) << test;
  EXPECT_FALSE(needs_64_bits(R"(let low = 0, high = a.length;
    while (low < high) { const mid = Math.floor((low + high) / 2); if (a[0][mid] < x) low = mid + 1; else high = mid; }
    return low;)"));
}

TEST(Numbers, TakeI64ForALargeRemainderThatStaysExact) {
  const Features features =
      features_of(simplified("let s = x + 1; for (let i = 0; i < n; i++) s = (s * 16807) % 2147483647; return s;"));
  EXPECT_TRUE(features.i64);
  EXPECT_FALSE(features.f64);
}

TEST(Numbers, GetTheNarrowestResultThatHoldsEveryWholeValue) {
  for (const auto& [body, element] : std::initializer_list<std::pair<const char*, Element>>{
           {"return x * y * n;", Element::f32},
           {"return x / n * 1000;", Element::f32},
           {"return x > y ? 2 ** 40 : a[y][x];", Element::f32},
           {"return Math.floor(a[y][x] / 8) * 8;", Element::f32},
           {"return Math.floor(Math.random() * 6) + 1;", Element::f32},
           {"let sum = 0; for (let i = 0; i < 9; i++) sum += (x + i) / 9; return sum;", Element::f32},
           {"return n * n * n * 0.5;", Element::f32},
           {"return n * n * n;", Element::i32},
           {"return -n >>> 0;", Element::u32},
           {"return [-n, -n >>> 0];", Element::i64},
           {"let turns = 0; while (a[0][turns % 100] < x) turns++; return turns;", Element::i64},
           {"return n * n * n / 2;", Element::f64},
           {"return 3 ** n;", Element::f64}}) {
    EXPECT_EQ(simplified(body).outputs.front().element, element) << body;
  }
}

TEST(Simplify, CountsEveryFormOfLoopThatStepsToAnEnd) {
  for (const char* loop :
       {"for (let k = 0; k < 100; k++) sum += a[y][k];", "for (const v of a[y]) sum += v;",
        "for (let k = 99; k >= 0; k -= 2) sum += a[y][k];", "let k = 0; while (k <= 99) { sum += a[y][k]; ++k; }",
        "for (let k = 0; k < 100; k++) { if (k === x) continue; sum += a[y][k]; }"}) {
    const Kernel kernel = simplified(std::string("let sum = 0; ") + loop + " return sum;");
    EXPECT_EQ(count(kernel, Op::for_), 1) << loop;
    EXPECT_EQ(count(kernel, Op::loop), 0) << loop;
    EXPECT_EQ(checked_reads(kernel), 0) << loop;
  }
}

TEST(Simplify, CarriesOnlyItsOwnVariablesThroughACountedLoopThatBreaks) {
  const Kernel kernel =
      simplified("let v = a[y][x], i = 0; for (; i < 1000; i++) { v *= v; if (v > 4) break; } return i;");
  EXPECT_EQ(count(kernel, Op::for_), 1);
  EXPECT_EQ(kernel.slots.size(), 2U);
}

TEST(Simplify, UnrollsAStencilAndKeepsItsTableInRegisters) {
  const Kernel kernel = simplified(R"(const weights = [[1, 2, 1], [2, 4, 2], [1, 2, 1]];
    const clamp = v => Math.min(Math.max(v, 0), 99);
    let sum = 0;
    for (let i = -1; i <= 1; i++) for (let j = -1; j <= 1; j++) sum += weights[i + 1][j + 1] * a[clamp(y + i)][clamp(x + j)];
    return sum;)");
  EXPECT_EQ(count(kernel, Op::read), 9);
  EXPECT_EQ(checked_reads(kernel), 0);
  EXPECT_EQ(count(kernel, Op::min) + count(kernel, Op::max), 4);
  EXPECT_TRUE(kernel.slots.empty());
}

TEST(Simplify, ChecksAnIndexUnlessABranchHasDoneSo) {
  EXPECT_EQ(checked_reads(simplified("return a[y][x + 1];")), 1);
  EXPECT_EQ(checked_reads(simplified("if (x === 0 || x === 99) return 0; return a[y][x - 1] + a[y][x + 1];")), 0);
}

TEST(Simplify, WrapsAnIndexRoundWithoutDividing) {
  const Kernel kernel = simplified("return a[y][(x + 99) % 100] + a[y][(x + 100) % 100];");
  EXPECT_EQ(count(kernel, Op::rem), 0);
  EXPECT_EQ(count(kernel, Op::select), 1);
  EXPECT_EQ(checked_reads(kernel), 0);
}

TEST(Simplify, MovesWhatALoopDoesNotChangeOutOfIt) {
  const Kernel kernel = simplified("let sum = 0; for (const v of a[y]) sum += v * Math.sqrt(a[0][x]); return sum;");
  EXPECT_EQ(std::ranges::count(kernel.body, Op::sqrt, &Instruction::op), 1);
}

TEST(Simplify, TurnsASmallBranchIntoASelect) {
  const Kernel kernel = simplified("let v = a[y][x]; if (v < 0) v = -2 * v; return v;");
  EXPECT_EQ(count(kernel, Op::if_), 0);
  EXPECT_EQ(count(kernel, Op::select), 1);
}

TEST(Refusal, ShowsTheLineACaretAndAHint) {
  EXPECT_THAT(refusal_of({"function () {\n  const été = 1, speed = 2;\n  return été + sped;\n}"}),
              testing::AllOf(testing::StartsWith("line 3, column 16: "),
                             testing::EndsWith("\n  3 |   return été + sped;\n    |                ^\n"
                                               "hint: did you mean `speed`?")));
}

TEST(Refusal, IsTheSameForAFileWithAByteOrderMarkAndCarriageReturns) {
  EXPECT_EQ(refusal_of({"\uFEFF() => {\r\n  return oops;\r\n}\r\n"}), refusal_of({"() => {\n  return oops;\n}\n"}));
  EXPECT_EQ(refusal_of({"\uFEFF() => oops"}), refusal_of({"() => oops"}));
}

TEST(Refusal, ClipsALongLine) {
  const std::string message = refusal_of({"() => [" + repeated("1, ", 500) + "oops" + repeated(", 1", 500) + "]"});
  EXPECT_THAT(message, HasSubstr("1, oops, 1"));
  EXPECT_LT(message.size(), 600U);
}

TEST(Refusal, NamesTheHelperThatHoldsTheMistake) {
  EXPECT_THAT(refusal_of({"() => twice(1)", {"function twice(v) {\n  return v[0];\n}"}}),
              testing::StartsWith("function `twice`, line 2"));
}

TEST(Limits, RefuseDeepNestingBeforeTheStackRunsOut) {
  constexpr int kDepth = 50'000;
  for (const std::string& source :
       {"() => " + repeated("(", kDepth) + "1" + repeated(")", kDepth), "() => " + repeated("!", kDepth) + "1",
        "() => " + repeated("[", kDepth) + repeated("]", kDepth), "() => {" + repeated("if (1) ", kDepth) + "; }",
        "() => 1" + repeated(" + 1", kDepth), "() => " + repeated("{", kDepth) + repeated("}", kDepth)}) {
    EXPECT_THAT(refusal_of({source}), HasSubstr("nested")) << source.substr(0, 20);
  }
}

TEST(Limits, RefuseHelpersThatDoubleAtEveryLevel) {
  js::Sources sources{"() => f40(1)", {"function f0(v) { return v; }"}};
  for (int level = 1; level <= 40; ++level) {
    sources.functions.push_back(fmt::format("function f{0}(v) {{ return f{1}(f{1}(v)); }}", level, level - 1));
  }
  EXPECT_THAT(refusal_of(sources), HasSubstr("too large"));
}

/// The pattern for each k below `count`, with {0} for k and {1} for k + 1.
std::string each(int count, const std::string& pattern) {
  std::string text;
  for (int k = 0; k < count; ++k) text += fmt::format(fmt::runtime(pattern), k, k + 1);
  return text;
}

std::string refusal_of_body(const std::string& body) {
  return refusal_of({"() => { let s = Math.random(); " + body + " return s; }"});
}

TEST(Limits, RefuseWhatGrowsWithoutComputing) {
  for (const std::string& body :
       {"function f() {" + repeated("{}", 1000) + "}" + repeated("f();", 1000),
        "function f() { var " + each(1000, "v{0}, ") + "last; }" + repeated("f();", 1000),
        "const t0 = [s, [s]];" + each(60, "const t{1} = [t{0}, t{0}, 1];"),
        "const t0 = [s];" + each(5000, "const t{1} = [t{0}];"), std::string("const m = new Array(1); m[0] = m;")}) {
    EXPECT_THAT(refusal_of_body(body), HasSubstr("too large")) << body.substr(0, 30);
  }
}

TEST(Limits, RefuseALongText) {
  EXPECT_THAT(refusal_of_body(repeated("s;", 500'000)), HasSubstr("1000000 tokens"));
  EXPECT_THAT(refusal_of_body(std::string(1 << 22, ' ')), HasSubstr("4194304 bytes"));
}

TEST(Limits, CountEarlyExitsAsNestingAndAllowWhatThePassesCanTake) {
  EXPECT_THAT(refusal_of_body(each(1900, "if (s < {0}) return {0};")), HasSubstr("early `return`"));
  EXPECT_GT(count(simplified(each(1700, "if (a[y][x] < {0}) return {0};")), Op::lt), 1699);
}

TEST(Limits, RefuseManyVariablesAcrossManyJumps) {
  const std::string loop = "while (s > 0) {" + each(1000, "v{0} += s; if (v{0} > 9) continue;") + "s--; }";
  EXPECT_THAT(refusal_of_body(each(1000, "let v{0} = s;") + loop), HasSubstr("carried across"));
}

TEST(Limits, RefuseHugeLocalArrays) {
  EXPECT_THAT(refusal_of({"() => new Array(1e9)[0]"}), HasSubstr("1048576 elements at most"));
  EXPECT_THAT(refusal_of_body(repeated("s += new Float32Array(1 << 20)[s];", 17)),
              HasSubstr("16777216 elements in all"));
}

TEST(Limits, AllowThousandsOfArraysWhoseRowsComeLater) {
  const std::string array = "const m{0} = new Array(2); m{0}[0] = [s, {0}]; s += m{0}[0][0];";
  EXPECT_GT(count(simplified("let s = a[y][x];" + each(1000, array) + "return s;"), Op::add), 999);
}

}  // namespace
}  // namespace polykern::ir
