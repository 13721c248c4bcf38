#include "ir/builder.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "tests/ir/running_sum.hpp"

namespace polykern::ir {
namespace {

TEST(Builder, FoldsConstantsAsJavaScriptWould) {
  Builder builder(outline());
  const auto folded = [&](Op op, float a, float b) {
    return builder.constant_of(builder.apply(op, {builder.f32(a), builder.f32(b)})).value().real();
  };
  EXPECT_EQ(folded(Op::rem, -7, 3), -1);
  EXPECT_EQ(folded(Op::pow, -2, 3), -8);
  EXPECT_EQ(folded(Op::pow, 0, 0), 1);
  EXPECT_TRUE(std::isnan(folded(Op::min, NAN, 1)));
  EXPECT_TRUE(std::isnan(folded(Op::pow, 1, INFINITY)));
  EXPECT_TRUE(std::signbit(folded(Op::min, 0, -0.0F)));
}

TEST(Builder, AssumesNoFloatToBeFiniteOrWithoutASignedZero) {
  Builder builder(outline());
  const Value value = builder.read(0, {builder.cell(0)});
  EXPECT_FALSE(builder.constant_of(builder.apply(Op::sub, {value, value})));
  EXPECT_FALSE(builder.constant_of(builder.apply(Op::eq, {value, value})));
  EXPECT_FALSE(builder.constant_of(builder.apply(Op::mul, {value, builder.f32(0)})));
  EXPECT_NE(builder.apply(Op::add, {value, builder.f32(0)}), value);
  EXPECT_EQ(builder.apply(Op::mul, {value, builder.f32(1)}), value);
}

TEST(Builder, SharesAValueOnlyWhereItIsVisible) {
  Builder builder(outline());
  const Value x = builder.cell(0);
  const Value outer = builder.read(0, {x});
  Value inner;
  builder.if_(builder.apply(Op::lt, {x, builder.i32(1)}), [&] {
    EXPECT_EQ(builder.read(0, {x}), outer);
    inner = builder.apply(Op::sqrt, {outer});
  });
  EXPECT_NE(builder.apply(Op::sqrt, {outer}), inner);
  EXPECT_NE(builder.load(0), builder.load(0));
}

}  // namespace
}  // namespace polykern::ir
