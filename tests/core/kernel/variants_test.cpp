// Which calls share compiled code.
#include "tests/core/mock_machine.hpp"

namespace {

using Variants = MockMachine;

pk::Tensor matrix(std::size_t rows, std::size_t columns) {
  return reference().tensor(Floats(rows * columns, 1), {rows, columns});
}

TEST_F(Variants, ANewSignatureIsCompiledAndTheOldOnesAreKept) {
  const pk::Kernel kernel = device().kernel("function (a, n) { return n; }");
  for (int iteration = 0; iteration < 2; ++iteration) {
    kernel(Floats(2), 0.5);
    kernel(Floats(2), 1.5F);
    kernel(Floats(2), true);
    kernel(Floats(3), 0.5);
    kernel(std::vector<int>(2), 0.5);
    kernel(matrix(2, 1), 0.5);
    EXPECT_EQ(gpu().calls["compile"], 5);
  }
}

TEST_F(Variants, WholeNumbersShareOneForEachBucket) {
  const pk::Kernel kernel = device().kernel("function (a, n) { return n; }");
  for (int number = -100; number <= 100; ++number) kernel(Floats(1), number);
  EXPECT_EQ(gpu().calls["compile"], 3);
  kernel(Floats(1), 32767);
  EXPECT_EQ(gpu().calls["compile"], 3);
  kernel(Floats(1), 32768);
  kernel(Floats(1), 1 << 24);
  EXPECT_EQ(gpu().calls["compile"], 4);
}

TEST_F(Variants, AnIndexThatCouldPass32BitsGetsOneForNumbersOfItsSize) {
  constexpr const char* kCube = "(a, n) => a[(n * n + this.thread.x) * n] ?? -1";
  const pk::Kernel counted = device().kernel(kCube, {.output = {.x = 1}});
  const Floats numbers(28, 5);
  for (int side = 1; side <= 16; ++side) counted(numbers, side);
  EXPECT_EQ(gpu().calls["compile"], 1);
  counted(numbers, 17);
  EXPECT_EQ(gpu().calls["compile"], 2);

  const pk::Kernel cube = reference().kernel(kCube, {.output = {.x = 1}});
  for (const int side : {3, 4, 2048, 2})
    EXPECT_EQ(floats(cube(numbers, side)), Floats{side <= 3 ? 5.0F : -1.0F}) << side;
}

TEST_F(Variants, AfterAFewShapesOneServesThemAll) {
  const pk::Kernel copy = device().kernel(kCopy);
  for (std::size_t size = 1; size <= 100; ++size) copy(Floats(size));
  EXPECT_EQ(gpu().calls["compile"], 5);
}

TEST_F(Variants, AnAxisThatNeverVariedStaysFixed) {
  const pk::Kernel row = device().kernel(kCopy, {.output = {.x = 1}});
  for (std::size_t rows = 1; rows <= 20; ++rows) EXPECT_EQ(row(matrix(rows, 3)).shape(), (pk::Shape{1, 3}));
  EXPECT_EQ(gpu().calls["compile"], 5);
}

TEST_F(Variants, TheDynamicSettingsCompileOnce) {
  const pk::Kernel copy = device().kernel(kCopy, {.dynamic_output = true, .dynamic_arguments = true});
  for (std::size_t size = 1; size <= 10; ++size) copy(Floats(size));
  EXPECT_EQ(gpu().calls["compile"], 1);
}

TEST_F(Variants, ADynamicOneSeesEachCallsSizes) {
  const pk::Kernel kernel = reference().kernel("(a) => a.length + this.output.x + a[a.length - 1]",
                                               {.dynamic_output = true, .dynamic_arguments = true});
  for (const std::size_t size : {3U, 1U, 40000U, 0U, 7U}) {
    EXPECT_EQ(floats(kernel(Floats(size, 0.5F))), Floats(size, (2 * static_cast<float>(size)) + 0.5F));
  }
}

TEST_F(Variants, AKernelThatNeedsASizeWhenCompiledGetsItHoweverManyShapesThereAre) {
  const pk::Kernel row = reference().kernel(kCopy, {.output = {.x = 1}, .dynamic_arguments = true});
  for (std::size_t columns = 1; columns <= 8; ++columns) EXPECT_EQ(floats(row(matrix(2, columns))), Floats(columns, 1));
}

TEST_F(Variants, AKernelKeepsABoundedNumber) {
  const pk::Kernel kernel =
      device().kernel("(a) => { const local = new Array(a.length); return local.length; }", {.output = {.x = 1}});
  for (std::size_t size = 1; size <= 300; ++size) kernel(Floats(size));
  EXPECT_EQ(gpu().calls["compile"], 300);
  EXPECT_EQ(gpu().calls["compile"] - gpu().calls["release"], 256);
}

}  // namespace
