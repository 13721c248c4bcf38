// What NumPy cannot judge of views and `assign`: how kernels see them, and what writes do.
#include <algorithm>
#include <numeric>

#include "tests/core/every_backend.hpp"

namespace {

using testing::ElementsAre;

pk::Tensor numbered(const pk::Device& device, const pk::Shape& shape) {
  Floats numbers(shape.count());
  std::iota(numbers.begin(), numbers.end(), 1.0F);
  return device.tensor(numbers, shape);
}

TEST_P(EveryBackend, AKernelReadsAViewAsItDoesACopyAlsoOutOfRange) {
  const pk::Tensor base = numbered(device(), {9, 12});
  const pk::Kernel around = device().kernel(R"(a => {
    const {x, y} = this.thread;
    return a[y - 2][x - 1] + 200 * a[y][x + 1] + 40000 * (a.length + 3 * a[0].length);
  })",
                                            {.output = {.x = 14, .y = 13}});
  const std::vector views{pk::transpose(base),
                          pk::slice(base, {{2, 7}, {3, -2}}),
                          pk::slice(base, {{2, 7}, {4, 11}}),
                          pk::slice(base, {{.start = 7, .step = -3}, {.start = 1, .step = 2}}),
                          pk::flip(base),
                          pk::broadcast_to(base[4], {3, 12}),
                          pk::slice(base, {{4, 5}, {1, 6}}),
                          pk::reshape(base[-2], {3, -1}),
                          pk::reshape(pk::slice(base, {{1, 5}}), {6, 8}),
                          pk::reshape(pk::transpose(base), {9, 12})};
  for (const pk::Tensor& view : views) {
    const pk::Tensor copy = reference().tensor(floats(view), view.shape());
    EXPECT_EQ(floats(around(view)), floats(around(copy))) << view;
  }
}

TEST_P(EveryBackend, AViewIsAValueAndItsReshapeSharesWrites) {
  const pk::Tensor base = numbered(device(), {2, 3});
  const pk::Tensor turned = pk::transpose(base);
  const pk::Tensor row = base[1];
  const pk::Tensor flat = pk::reshape(turned, -1);
  pk::assign(base, {{}, {1, 2}}, 0);
  EXPECT_THAT(floats(turned), ElementsAre(1, 4, 2, 5, 3, 6));
  pk::assign(flat, {{.step = 5}}, device().tensor({-1.F, -2.F}));
  EXPECT_THAT(floats(turned), ElementsAre(-1, 4, 2, 5, 3, -2));
  device().kernel("a => 2 * a[this.thread.x]").into(row, base[0]);
  EXPECT_THAT(floats(row), ElementsAre(2, 0, 6));
  EXPECT_THAT(floats(base), ElementsAre(1, 0, 3, 4, 0, 6));
  const pk::Tensor column = pk::transpose(base)[2];
  base.release();
  EXPECT_THAT(floats(column), ElementsAre(3, 6));
}

TEST_P(EveryBackend, AssignReadsItsValueBeforeItWrites) {
  const pk::Tensor tensor = numbered(device(), {3, 2});
  pk::assign(tensor, {{.start = 1}}, pk::slice(tensor, {{.stop = -1}}));
  EXPECT_THAT(floats(tensor), ElementsAre(1, 2, 1, 2, 3, 4));
  pk::assign(tensor, {{.step = -1}}, tensor);
  EXPECT_THAT(floats(tensor), ElementsAre(3, 4, 1, 2, 1, 2));
}

TEST_P(EveryBackend, AViewIsAConstantALambdasArgumentAndAnExample) {
  const pk::Tensor base = numbered(device(), {3, 2});
  const pk::Kernel with_constant =
      device().kernel("(a, k) => k * a[this.thread.x] + this.constants.c[this.thread.x] + (Math.random() > 1 ? 1 : 0)",
                      {.constants = {{"c", pk::flip(base[2])}}});
  EXPECT_THAT(floats(with_constant(base[1], 10)), ElementsAre(36, 45));
  EXPECT_THAT(floats(device().load(with_constant.save({base[1], 10}))(base[0], 10)), ElementsAre(16, 25));
  const pk::Kernel copy = device().kernel([](pk::Thread thread, pk::In<float, 2> a) { return a[thread.y][thread.x]; });
  EXPECT_THAT(floats(copy(pk::transpose(base))), ElementsAre(1, 3, 5, 2, 4, 6));
}

TEST_P(EveryBackend, AViewOfWholePixelsIsAnImage) {
  Bytes bytes(24);
  std::iota(bytes.begin(), bytes.end(), 0);
  const pk::Tensor image = device().image(bytes, {2, 3, 4});
  const pk::Tensor crop = pk::slice(image, {{}, {.start = 2}});
  EXPECT_THAT(crop.pixels(), ElementsAre(8, 9, 10, 11, 20, 21, 22, 23));
  EXPECT_THAT(floats(device().kernel("a => Math.round(255 * a[this.thread.y][this.thread.x][1])")(crop)),
              ElementsAre(21, 9));
  EXPECT_FALSE(pk::flip(image, -1).is_image());
  EXPECT_FALSE(image[0].is_image());
}

TEST_P(EveryBackend, ALargeViewIsReadThroughACopyThatItsDeviceMakes) {
  constexpr int kRows = 131;
  constexpr int kColumns = 257;
  Floats expected;
  for (int column = 0; column < kColumns; ++column) {
    for (int row = kRows; row-- > 0;) expected.push_back(static_cast<float>((row * kColumns) + column + 1));
  }
  EXPECT_EQ(floats(pk::transpose(pk::flip(numbered(device(), {kRows, kColumns}), 0))), expected);
}

TEST_P(EveryBackend, AllTheRowsOfAMatrixShareOneCompilationAndOneUpload) {
  const pk::Tensor matrix = numbered(reference(), {40, 3});
  const pk::Kernel last = device().kernel("a => a[2]");
  const pk::Profile profile = device().profile([&] {
    for (int row = 0; row < 40; ++row) EXPECT_EQ(floats(last(matrix[row])).front(), 3 * (row + 1));
  });
  EXPECT_LE(profile.compilations.size(), 1);
  EXPECT_LE(std::ranges::count(profile.transfers, pk::Profile::Kind::upload, &pk::Profile::Entry::kind), 1);
}

TEST_P(EveryBackend, AssignCopiesNoMoreThanThePart) {
  const pk::Tensor tensor = pk::contiguous(numbered(device(), {300, 7}));  // So that it is on the device.
  const pk::Pipeline last_row([](const pk::Tensor& a) {
    pk::assign(a, {{.start = -1}}, a[1]);
    return a;
  });
  const pk::Profile profile = device().profile([&] {
    pk::assign(tensor, {{.stop = 1}}, tensor[1]);
    last_row(tensor);
  });
  for (const pk::Profile::Entry& transfer : profile.transfers) EXPECT_LT(transfer.bytes, 100);
  EXPECT_EQ(floats(tensor[0]), floats(tensor[1]));
  EXPECT_EQ(floats(tensor[-1]), floats(tensor[1]));
}

TEST_P(EveryBackend, AssignKeepsAllTheBitsOfWideElements) {
  const pk::Tensor reals = device().tensor(Doubles{0.1, 0.2, 0.3});
  pk::assign(reals, {{.step = 2}}, 1.0 / 3);
  EXPECT_THAT(reals.to_vector<double>(), ElementsAre(1.0 / 3, 0.2, 1.0 / 3));
  const pk::Tensor wholes = device().tensor(Longs{1, INT64_MAX});
  pk::assign(wholes, {{.stop = 1}}, INT64_MIN + 1);
  EXPECT_THAT(longs(wholes), ElementsAre(INT64_MIN + 1, INT64_MAX));
}

TEST(Views, AWritableViewChangesAndItsSourceDoesNot) {
  const pk::Tensor base = numbered(reference(), {2, 3});
  const pk::Tensor turned = pk::transpose(base);
  reference().kernel("(a, b) => { a[this.thread.y][this.thread.x] += b[0][1]; }", {.writable = {"a"}})(turned, turned);
  EXPECT_THAT(floats(turned), ElementsAre(5, 8, 6, 9, 7, 10));
  EXPECT_THAT(floats(base), ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST(Views, DebugReportsAnIndexBeyondTheView) {
  const pk::Kernel next = reference().kernel("a => a[this.thread.x + 1]", {.debug = true});
  EXPECT_ERROR(SourceError, "x = 2", next(pk::slice(numbered(reference(), {9}), {{2, 5}})));
}

TEST(Views, AViewOfBorrowedMemoryKeepsItsNumbers) {
  Floats numbers{1, 2, 3, 4};
  const pk::Tensor borrowed = reference().borrow(numbers, {2, 2});
  const pk::Tensor row = borrowed[1];
  const pk::Tensor turned = pk::transpose(borrowed);
  pk::assign(borrowed, {{}, {1, 2}}, 0);
  EXPECT_THAT(numbers, ElementsAre(1, 0, 3, 0));
  EXPECT_THAT(floats(row), ElementsAre(3, 4));
  EXPECT_THAT(floats(turned), ElementsAre(1, 3, 2, 4));
}

TEST(Views, MistakesNameTheOperationAndTheShapes) {
  const pk::Tensor matrix = numbered(reference(), {2, 3});
  EXPECT_ERROR(InvalidError, "the shape [2, 3] has no index -3", matrix[-3]);
  EXPECT_ERROR(InvalidError, "the shape [] has no index 0", matrix[1][2][0]);
  EXPECT_ERROR(InvalidError, "slice: the step on axis 1 is 0", pk::slice(matrix, {{}, {.step = 0}}));
  EXPECT_ERROR(InvalidError, "slice: the shape [2, 3] cannot take 3 slices", pk::slice(matrix, {{}, {}, {}}));
  EXPECT_ERROR(InvalidError, "permute_dims: the axes [1, -1] have one twice", pk::permute_dims(matrix, {1, -1}));
  EXPECT_ERROR(InvalidError, "broadcast_to: the shape [2, 3] cannot be broadcast to [3, 3]",
               pk::broadcast_to(matrix, {3, 3}));
  EXPECT_ERROR(InvalidError, "squeeze: axis 0 of the shape [2, 3]", pk::squeeze(matrix, 0));
  EXPECT_ERROR(InvalidError, "reshape: the shape [2, 3] cannot become [4, -1]", pk::reshape(matrix, {4, -1}));
  EXPECT_ERROR(InvalidError, "reshape: the shape [2, 3] cannot become [-1, -1]", pk::reshape(matrix, {-1, -1}));
  EXPECT_ERROR(InvalidError, "assign: a value of shape [3] cannot be broadcast to the part's shape [2, 2]",
               pk::assign(matrix, {{}, {.stop = 2}}, matrix[0]));
  const pk::Tensor bytes = reference().tensor(Bytes{1, 2});
  EXPECT_ERROR(InvalidError, "assign: u8 cannot hold 256", pk::assign(bytes, {}, 256));
  EXPECT_ERROR(InvalidError, "u8", pk::assign(bytes, {}, reference().tensor({7, -1})));
  EXPECT_THAT(ints(bytes), ElementsAre(1, 2));
}

}  // namespace
