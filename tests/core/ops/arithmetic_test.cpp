#include <polykern/pipeline.hpp>

#include <algorithm>
#include <cmath>

#include "tests/core/ops/operations.hpp"

namespace {

Array transposed(const Array& array) {
  return matrix(array.shape[1], array.shape[0], array.dtype,
                [&](Index row, Index column) { return array.at(column, row); });
}

Array product(double alpha, const Array& a, const Array& b, const std::function<double(Index, Index)>& added) {
  return matrix(a.shape[0], b.shape[1], a.dtype == DType::f64 ? a.dtype : DType::f32, [&](Index row, Index column) {
    double total = 0;
    for (Index k = 0; k < a.shape[1]; ++k) total += a.at(row, k) * b.at(k, column);
    return (alpha * total) + added(row, column);
  });
}

Array mapped(Array array, DType dtype, const std::function<double(double, Index)>& formula) {
  array.dtype = dtype;
  for (Index place = 0; double& number : array.numbers) number = formula(number, place++);
  return array;
}

double nothing(Index /*row*/, Index /*column*/) { return 0; }

TEST_P(Operations, GemmMultipliesInEveryLayoutAndAddsAMatrixOrARow) {
  for (const int layout : {0, 1, 2, 3}) {
    const Array a = small({awkward(70), awkward(70)}, layout == 3 ? DType::i8 : DType::f32);
    const Array b = small({a.shape[1], awkward(70)});
    const pk::GemmOptions options{.transpose_a = (layout & 1) != 0, .transpose_b = (layout & 2) != 0};
    const pk::Tensor left = tensor(options.transpose_a ? transposed(a) : a);
    const pk::Tensor right = tensor(options.transpose_b ? transposed(b) : b);
    const Array c = small({a.shape[0], b.shape[1]});
    const Array bias = small({b.shape[1]});
    EXPECT_TRUE(holds(pk::gemm(0.5, left, right, options), product(0.5, a, b, nothing)));
    if (layout % 2 == 0) {
      EXPECT_TRUE(holds(pk::gemm(2, left, right, -3, tensor(c), options),
                        product(2, a, b, [&](Index row, Index column) { return -3 * c.at(row, column); })));
    } else {
      EXPECT_TRUE(holds(pk::gemm(1, left, right, 1.5, tensor(bias), options),
                        product(1, a, b, [&](Index, Index column) { return 1.5 * bias[column]; })));
    }
  }
}

TEST_P(Operations, GemmTakesNoTermsAndMoreThanADriverLoopsOver) {
  for (const Index depth : {0, 70'001}) {
    const Array a = small({2, depth});
    const Array b = small({depth, 3});
    EXPECT_TRUE(holds(pk::gemm(1, tensor(a), tensor(b), 2, 4), product(1, a, b, [](Index, Index) { return 8; })));
  }
  EXPECT_EQ(pk::gemm(1, tensor(small({0, 4})), tensor(small({4, 5}))).shape(), pk::Shape(0, 5));
}

TEST_P(Operations, FormulasTakeNumbersAndTensorsAtEveryRank) {
  for (const pk::Shape& shape : {pk::Shape(), pk::Shape{awkward(5000)}, pk::Shape{2, 3, awkward(5), 2, awkward(20)}}) {
    const Array x = small(shape);
    const Array y = small(shape, DType::i16);
    EXPECT_TRUE(holds(pk::axpy(2.5, tensor(x), tensor(y)),
                      mapped(x, DType::f32, [&](double v, Index at) { return (2.5 * v) + y[at]; })));
    EXPECT_TRUE(
        holds(pk::affine(-3, tensor(y), 0.25), mapped(y, DType::f32, [](double v, Index) { return (-3 * v) + 0.25; })));
  }
}

TEST_P(Operations, StandardizeBroadcastsAsNumPyDoes) {
  const Array x = small({3, 5, 4});
  const Array means = small({5, 1});
  const Array deviations{{4}, DType::f32, {1, 2, 0.25, -8}};
  EXPECT_TRUE(
      holds(pk::standardize(tensor(x), tensor(means), tensor(deviations)),
            mapped(x, DType::f32, [&](double v, Index at) { return (v - means[at / 4 % 5]) / deviations[at % 4]; })));
}

TEST_P(Operations, ClampTakesEitherBoundAndKeepsNaN) {
  Array x = wild({awkward(300) + 1}, DType::f32);
  x.numbers[0] = kNaN;
  const auto within = [&](double low, double high) {
    return mapped(x, x.dtype, [=](double v, Index) { return std::min(std::max(v, low), high); });
  };
  EXPECT_TRUE(holds(pk::clamp(tensor(x), -0.5, 25), within(-0.5, 25)));
  EXPECT_TRUE(holds(pk::clamp(tensor(x), 0), within(0, kInfinity)));
  EXPECT_TRUE(holds(pk::clamp(tensor(x), {}, 1e15), within(-kInfinity, static_cast<double>(1e15F))));
  x = wild({100}, DType::i32);
  EXPECT_TRUE(holds(pk::clamp(tensor(x), -16777217, 2000000001), within(-16777217, 2000000001)));
  EXPECT_TRUE(holds(pk::clamp(tensor({{2}, DType::u8, {1, 200}}), 1.5), {{2}, DType::f32, {1.5, 200}}));
}

TEST_P(Operations, DoublesStayDoublesOrAreDeclined) {
  const pk::Tensor x = tensor({{1, 2}, DType::f64, {0.1, 1e200}});
  if (!has_doubles()) {
    EXPECT_ERROR(DeclinedError, "64", pk::affine(1, x, 0));
    EXPECT_ERROR(DeclinedError, "64", pk::sort(x));
    return;
  }
  EXPECT_TRUE(holds(pk::affine(0.1, x, 0), {{1, 2}, DType::f64, {0.1 * 0.1, 0.1 * 1e200}}));
  const Array a = mapped(small({19, 33}), DType::f64, [](double v, Index) { return v + 0x1p-30; });
  const Array b = small({33, 17});
  EXPECT_TRUE(holds(pk::gemm(1, tensor(a), tensor(b)), product(1, a, b, nothing)));
}

TEST_P(Operations, APipelineReplaysThem) {
  const pk::Pipeline ranked([](const pk::Tensor& x, const pk::Argument& factor) {
    const pk::Tensor rows = pk::reshape(pk::clamp(pk::affine(factor, x, 1), 0), {2, 3});
    return pk::axpy(1, pk::scan(pk::sort(rows), {.axis = 1}), pk::sum(rows));
  });
  EXPECT_EQ(floats(ranked(device().tensor(Floats{3, -5, 1, 2, 0, 4}), 2)), (Floats{25, 28, 35, 26, 31, 40}));
  EXPECT_EQ(floats(ranked(device().tensor(Floats{1, 0, 2, 0, 0, 0}), 3)), (Floats{16, 20, 27, 16, 17, 18}));
}

}  // namespace
