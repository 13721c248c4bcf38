#include "ir/analysis/footprints.hpp"

#include <gtest/gtest.h>

#include "tests/ir/simplified.hpp"

namespace polykern::ir {
namespace {

using AxisFootprints = std::vector<AxisFootprint>;
using Kind = AxisFootprint::Kind;

AxisFootprint along_x(std::int64_t low, std::int64_t high) { return {.axis = 0, .scale = 1, .offset = {low, high}}; }
AxisFootprint along_y(std::int64_t low, std::int64_t high) { return {.axis = 1, .scale = 1, .offset = {low, high}}; }
Footprint footprint_of(const std::string& body) { return footprints(simplified(body)).front(); }

TEST(Footprints, AStencilNeedsABoxAroundItsCell) {
  EXPECT_EQ(footprint_of("return a[y - 1][x] + a[y + 2][x + 1];").axes,
            (AxisFootprints{along_y(-1, 2), along_x(0, 1)}));
  EXPECT_EQ(footprint_of("return a[Math.max(y - 3, 0)][Math.min(x + 1, 99)];").axes,
            (AxisFootprints{along_y(-3, 0), along_x(0, 1)}));
  const Footprint wide = footprint_of("let s = 0; for (let i = x - 20; i <= x + 20; i++) s += a[y][i]; return s;");
  EXPECT_EQ(wide.axes, (AxisFootprints{along_y(0, 0), along_x(-20, 20)}));
}

TEST(Footprints, IndicesMayBeScaledSwappedOrConstant) {
  EXPECT_EQ(footprint_of("return a[x][2 * y + 1];").axes,
            (AxisFootprints{along_x(0, 0), {.axis = 1, .scale = 2, .offset = {1, 1}}}));
  EXPECT_EQ(footprint_of("return a[99 - y][3];").axes,
            (AxisFootprints{{.axis = 1, .scale = -1, .offset = {99, 99}}, {.offset = {3, 3}}}));
}

TEST(Footprints, ARowIsWholeAndAComputedIndexUnknown) {
  const Footprint row = footprint_of("let s = 0; for (let k = 0; k < 100; k++) s += a[y][k]; return s;");
  EXPECT_EQ(row.axes, (AxisFootprints{along_y(0, 0), {.kind = Kind::whole}}));
  EXPECT_EQ(row.elements, 100);
  EXPECT_EQ(footprint_of("return a[y][a[y][x]];").axes.back().kind, Kind::unknown);
  EXPECT_EQ(footprint_of("return a[(y + 1) % 100][x];").axes.front().kind, Kind::unknown);
}

TEST(Footprints, AnIndexThatWrapsRoundIsNotTakenForItsForm) {
  const AxisFootprint axis = footprint_of("return a[y][Math.imul(x, 0x40000000) + 5 | 0];").axes.back();
  EXPECT_TRUE(axis.needed({4, 4}, 100).contains({5, 5}));
}

TEST(Footprints, WhatIsNeededStaysWithinTheAxis) {
  EXPECT_EQ(along_y(-2, 3).needed({1, 8}, 10), (Bounds{0, 9}));
  EXPECT_EQ((AxisFootprint{.scale = -2, .offset = {20, 21}}).needed({1, 3}, 100), (Bounds{14, 19}));
}

}  // namespace
}  // namespace polykern::ir
