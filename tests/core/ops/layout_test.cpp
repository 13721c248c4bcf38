#include <algorithm>
#include <cmath>

#include "tests/core/ops/operations.hpp"

namespace {

/// 0 outside.
double pixel(const Array& image, Index row, Index column, Index channel) {
  const bool inside = row >= 0 && row < image.shape[0] && column >= 0 && column < image.shape[1];
  return inside ? image[(((row * image.shape[1]) + column) * image.shape[2]) + channel] : 0;
}

TEST_P(Operations, MaxPoolTakesTheGreatestOfEachWindowAndChannel) {
  for (const DType dtype : {DType::f32, DType::f32, DType::i8}) {
    const Index size = between(1, 4);
    const Index stride = between(1, 5);
    const Index channels = awkward(9);
    const Array image = wild({size + awkward(20) - 1, size + awkward(20) - 1, channels}, dtype);
    const Index rows = ((image.shape[0] - size) / stride) + 1;
    const Index columns = ((image.shape[1] - size) / stride) + 1;
    Array expected = matrix(rows * columns, channels, dtype, [&](Index window, Index channel) {
      double greatest = -kInfinity;
      for (Index at = 0; at < size * size; ++at) {
        const double value =
            pixel(image, (window / columns * stride) + (at / size), (window % columns * stride) + (at % size), channel);
        if (value > greatest || std::isnan(value)) greatest = value;
      }
      return greatest;
    });
    expected.shape = {rows, columns, channels};
    EXPECT_TRUE(holds(pk::max_pool(tensor(image), {.size = size, .stride = stride}), expected));
  }
  EXPECT_TRUE(
      holds(pk::max_pool(tensor({{2, 5}, DType::f32, {1, 2, 3, 4, 9, 5, 0, 0, -1, 9}})), {{1, 2}, DType::f32, {5, 4}}));
}

TEST_P(Operations, Im2colGivesEachPatchARowAndFillsUpWithZeros) {
  for (const DType dtype : {DType::f32, DType::f32, DType::u8}) {
    const pk::PatchOptions options{.size = between(1, 4), .stride = between(1, 5), .margin = between(0, 2)};
    const Index size = options.size;
    const Index channels = awkward(5);
    const Array image = wild({size + awkward(20) - 1, size + awkward(20) - 1, channels}, dtype);
    const auto patches = [&](Index side) {
      return static_cast<Index>(std::ceil(static_cast<double>(side + (2 * options.margin) - size) /
                                          static_cast<double>(options.stride))) +
             1;
    };
    const Index across = patches(image.shape[1]);
    const Array expected =
        matrix(patches(image.shape[0]) * across, size * size * channels, dtype, [&](Index patch, Index at) {
          return pixel(image, (patch / across * options.stride) - options.margin + (at / channels / size),
                       (patch % across * options.stride) - options.margin + (at / channels % size), at % channels);
        });
    EXPECT_TRUE(holds(pk::im2col(tensor(image), options), expected));
  }
}

TEST_P(Operations, TransposeAndSubmatrixMoveEveryType) {
  for (const DType dtype : types()) {
    const Array whole = wild({awkward(150), awkward(150)}, dtype);
    EXPECT_TRUE(holds(
        pk::transpose(tensor(whole)),
        matrix(whole.shape[1], whole.shape[0], dtype, [&](Index row, Index column) { return whole.at(column, row); })));
    const Index top = between(0, whole.shape[0] - 1);
    const Index left = between(0, whole.shape[1] - 1);
    const Index rows = between(1, whole.shape[0] - top);
    EXPECT_TRUE(holds(pk::submatrix(tensor(whole), {.row = top, .column = left, .rows = rows}),
                      matrix(rows, whole.shape[1] - left, dtype,
                             [&](Index row, Index column) { return whole.at(top + row, left + column); })));
  }
}

TEST_P(Operations, SplitDealsStripesAndCombineJoinsThem) {
  for (const auto& [columns, width] : {std::pair<Index, Index>{12, 3}, {2, 5}, {awkward(90), awkward(9)}}) {
    const Array whole = wild({awkward(9), columns}, DType::f32);
    std::vector<std::vector<Index>> dealt(2);
    for (Index column = 0; column < columns; ++column)
      dealt[static_cast<std::size_t>(column / width % 2)].push_back(column);
    const auto with = [&](const std::vector<Index>& own) {
      return matrix(whole.shape[0], std::ssize(own), DType::f32,
                    [&](Index row, Index column) { return whole.at(row, own[static_cast<std::size_t>(column)]); });
    };
    const auto [first, second] = pk::split(tensor(whole), width);
    EXPECT_TRUE(holds(first, with(dealt[0])));
    EXPECT_TRUE(holds(second, with(dealt[1])));
    EXPECT_TRUE(holds(pk::combine(first, second, width), whole));
  }
}

TEST_P(Operations, ReshapeSharesItsStorage) {
  const pk::Tensor row = pk::affine(1, device().tensor(Floats{1, 2, 3, 4, 5, 6}), 0);
  const pk::Tensor rows = pk::reshape(row, {2, 3});
  EXPECT_EQ(floats(pk::transpose(rows)), (Floats{1, 4, 2, 5, 3, 6}));
  row.write(Floats{6, 5, 4, 3, 2, 1});
  EXPECT_EQ(floats(pk::transpose(rows)), (Floats{6, 3, 5, 2, 4, 1}));
}

}  // namespace
