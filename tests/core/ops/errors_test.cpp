#include <polykern/lambda.hpp>
#include <polykern/pipeline.hpp>

#include "tests/core/ops/operations.hpp"

namespace {

pk::Tensor zeros(const pk::Shape& shape) { return reference().tensor(Floats(shape.count()), shape); }

TEST(Mistakes, ShapesThatDoNotFitAreBothShown) {
  EXPECT_ERROR(InvalidError, "gemm: the shapes [2, 3] and [4, 5]", pk::gemm(1, zeros({2, 3}), zeros({4, 5})));
  EXPECT_ERROR(InvalidError, "[2, 3] transposed and [3, 5]",
               pk::gemm(1, zeros({2, 3}), zeros({3, 5}), {.transpose_a = true}));
  EXPECT_ERROR(InvalidError, "[3] and [3, 5]", pk::gemm(1, zeros({3}), zeros({3, 5})));
  EXPECT_ERROR(InvalidError, "[2] does not fit [2, 5]", pk::gemm(1, zeros({2, 3}), zeros({3, 5}), 1, zeros({2})));
  EXPECT_ERROR(InvalidError, "axpy: the shape [2, 3] does not fit [3]", pk::axpy(1, zeros({3}), zeros({2, 3})));
  EXPECT_ERROR(InvalidError, "[2, 3] has 6 elements, and [7] has 7", pk::reshape(zeros({2, 3}), {7}));
  EXPECT_ERROR(InvalidError, "[3, 3] does not fit the shape [2, 9, 1]", pk::max_pool(zeros({2, 9, 1}), {.size = 3}));
  EXPECT_ERROR(InvalidError, "[5, 5] does not fit the shape [2, 9]",
               pk::im2col(zeros({2, 9}), {.size = 5, .margin = 1}));
  EXPECT_ERROR(InvalidError, "[2, 3] from row 1 and column 0 does not fit the shape [2, 3]",
               pk::submatrix(zeros({2, 3}), {.row = 1, .rows = 2}));
  EXPECT_ERROR(InvalidError, "[2, 2] and [2, 3]", pk::combine(zeros({2, 2}), zeros({2, 3}), 2));
  EXPECT_ERROR(InvalidError, "[3] does not fit [2, 3]", pk::compact(zeros({2, 3}), zeros({3})));
}

TEST(Mistakes, OptionsAreChecked) {
  EXPECT_ERROR(InvalidError, "sum: the shape [2, 3] has no axis -3", pk::sum(zeros({2, 3}), -3));
  EXPECT_ERROR(InvalidError, "sort: the shape [] has no axis -1", pk::sort(zeros({})));
  EXPECT_ERROR(InvalidError, "matrix_transpose: it takes two axes or more, not the shape [3]",
               pk::matrix_transpose(zeros({3})));
  EXPECT_ERROR(InvalidError, "stride is 0", pk::max_pool(zeros({4, 4}), {.stride = 0}));
  EXPECT_ERROR(InvalidError, "margin is -1", pk::im2col(zeros({4, 4}), {.margin = -1}));
  EXPECT_ERROR(InvalidError, "width is 0", pk::split(zeros({4, 4}), 0));
  EXPECT_ERROR(InvalidError, "bins is 0", pk::histogram(zeros({4}), {.bins = 0}));
  EXPECT_ERROR(InvalidError, "from 2 to 1", pk::histogram(zeros({4}), {.low = 2, .high = 1}));
  EXPECT_ERROR(InvalidError, "must be finite", pk::histogram(pk::affine(1, zeros({4}), kNaN)));
  EXPECT_ERROR(InvalidError, "not a boolean", pk::affine(true, zeros({4}), 1));
}

TEST(Mistakes, NoElementsHaveNoExtreme) {
  EXPECT_ERROR(InvalidError, "min: the shape [0] has no elements", pk::min(zeros({0})));
  EXPECT_ERROR(InvalidError, "argmax: the shape [2, 0] has no elements", pk::argmax(zeros({2, 0}), 1));
  EXPECT_ERROR(InvalidError, "has no elements", pk::reduce(zeros({0}), reference().kernel("(a, b) => a + b")));
}

TEST(Mistakes, ReduceRefusesAFunctionThatIsNotOfTwoNumbers) {
  for (const char* source : {"a => a", "(a, b) => [a, b]", "(a, b) => a + Math.random()"}) {
    EXPECT_ERROR(InvalidError, "must take two f32", pk::reduce(zeros({4}), reference().kernel(source)));
  }
  const pk::Kernel of_integers = reference().kernel([](pk::Thread, pk::Int a, pk::Int b) { return a + b; });
  EXPECT_ERROR(InvalidError, "must take two f32", pk::reduce(zeros({4}), of_integers));
}

TEST(Mistakes, APipelineRefusesCompactAndTellsTwoShapesOfOneTensorApart) {
  const pk::Pipeline compacts([](const pk::Tensor& x) { return pk::compact(x, x); });
  EXPECT_ERROR(InvalidError, "cannot call compact", compacts(zeros({4})));
  const pk::Tensor row = reference().tensor(Floats{1, 2}, {1, 2});
  const pk::Tensor column = pk::reshape(row, {2, 1});
  const pk::Pipeline outer([&](const pk::Tensor& x) { return pk::gemm(1, column, row, 1, x); });
  EXPECT_EQ(floats(outer(zeros({2}))), (Floats{1, 2, 2, 4}));
}

}  // namespace
