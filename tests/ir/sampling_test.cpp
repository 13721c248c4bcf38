#include "ir/frontend/sampling.hpp"

#include <gtest/gtest.h>

#include "ir/analysis/footprints.hpp"
#include "tests/ir/simplified.hpp"

namespace polykern::ir {
namespace {

TEST(Sampling, AnAxisMayBeLongerThanHalfOfAnI32) {
  Builder builder({});
  for (const std::int64_t length : {(1 << 30) - 1, 1 << 30, (1 << 30) + 1, INT32_MAX}) {
    for (const std::int64_t index : {INT32_MIN, INT32_MIN + 1, -(1 << 30), -1, 5, (1 << 30) + 1, INT32_MAX}) {
      const auto i32 = [&](std::int64_t n) { return term(builder, builder.i32(static_cast<std::int32_t>(n))); };
      const auto index_for = [&](Edge edge) { return edge_index(edge, i32(index), i32(length)).known(); };
      const auto within = [&](std::int64_t period) { return ((index % period) + period) % period; };
      const auto folded = [&](std::int64_t period, std::int64_t turn) {
        return within(period) < length ? within(period) : turn - within(period);
      };
      EXPECT_EQ(index_for(Edge::wrap), i32(within(length)).known());
      EXPECT_EQ(index_for(Edge::mirror), i32(folded(2 * length, (2 * length) - 1)).known());
      EXPECT_EQ(index_for(Edge::reflect), i32(folded((2 * length) - 2, (2 * length) - 2)).known());
    }
  }
}

TEST(Sampling, AStencilWithAnEdgeRuleNeedsNoFloatsOrDivisions) {
  const auto stencil = [](const std::string& read) {
    return simplified("let s = 0; for (let i = -20; i <= 20; i++) s += " + read + "; return s;");
  };
  EXPECT_EQ(instruction_count(stencil("a.clamped[y][x + i]").body),
            instruction_count(stencil("a[y][Math.min(Math.max(x + i, 0), 99)]").body));
  for (const std::string rule : {"clamped", "mirrored", "reflected", "wrapped"}) {
    const Kernel kernel = stencil("a." + rule + ".linear[y][x + i]");
    EXPECT_EQ(count(kernel, Op::rem) + count(kernel, Op::convert) + count(kernel, Op::if_), 0) << rule;
    EXPECT_EQ(count(kernel, Op::read), 1) << rule;
    const AxisFootprint row = footprints(kernel).front().axes.back();
    EXPECT_EQ(row.follows(0) && (Bounds{-20, 20}.contains(row.offset)), rule != "wrapped") << rule;
  }
}

}  // namespace
}  // namespace polykern::ir
