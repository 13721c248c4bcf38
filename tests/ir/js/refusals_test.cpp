// What the front end says of a kernel that is wrong, or too large.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/ir/simplified.hpp"

namespace polykern::ir {
namespace {

using testing::HasSubstr;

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
