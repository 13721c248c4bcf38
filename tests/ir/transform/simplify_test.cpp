#include "ir/transform/simplify/simplify.hpp"

#include <gmock/gmock.h>

#include <algorithm>

#include "tests/ir/simplified.hpp"

namespace polykern::ir {
namespace {

int checked_reads(const Kernel& kernel) {
  return count_if(
      kernel, [](const Instruction& read) { return read.op == Op::read && !(read.in_range(0) && read.in_range(1)); });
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

TEST(Simplify, WrapsAnIndexAroundWithoutDividing) {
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

}  // namespace
}  // namespace polykern::ir
