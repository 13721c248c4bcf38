#include <numeric>

#include "tests/core/ops/operations.hpp"

namespace {

TEST_P(Operations, MoreTensorsAreJoinedThanADeviceCanBind) {
  std::vector<pk::Tensor> numbers;
  Ints expected(130);
  std::iota(expected.begin(), expected.end(), 0);
  for (const int number : expected) numbers.push_back(device().tensor(number));
  EXPECT_EQ(ints(pk::stack(numbers)), expected);
}

TEST(Mistakes, WidthsAreGivenAsInNumPy) {
  const pk::Tensor x = reference().ones({1, 1});
  EXPECT_EQ(pk::pad(x, 1).shape(), pk::Shape(3, 3));
  EXPECT_EQ(pk::pad(x, {1, 2}).shape(), pk::Shape(4, 4));
  EXPECT_EQ(pk::pad(x, {{1, 2}}, pk::PadMode::edge).shape(), pk::Shape(4, 4));
  EXPECT_EQ(floats(pk::pad(x, {{0, 0}, {1, 0}}, {.value = 7})), (Floats{7, 1}));
  EXPECT_ERROR(InvalidError, "pad: widths of shape [3, 2] do not fit the shape [1, 1]",
               pk::pad(x, {{0, 0}, {0, 0}, {0, 0}}));
  EXPECT_ERROR(InvalidError, "pad: a width is -1", pk::pad(x, -1));
  EXPECT_ERROR(InvalidError, "pad: i32 cannot hold 0.5", pk::pad(reference().arange(2), 1, {.value = 0.5}));
}

TEST(Mistakes, PickingAndJoiningRefuseWhatHasNoMeaning) {
  const pk::Tensor x = reference().ones({2});
  EXPECT_ERROR(InvalidError, "take: the indices must be integers, not f32", pk::take(x, x));
  EXPECT_ERROR(InvalidError, "take: the indices must be integers, not bool", pk::take(x, x > 0));
  EXPECT_ERROR(InvalidError, "concat: it takes one tensor or more", pk::concat({}));
  EXPECT_ERROR(InvalidError, "stack: the shape [2] cannot have a new axis 2", pk::stack({x, x}, 2));
}

}  // namespace
