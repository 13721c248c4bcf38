// What NumPy cannot judge of reductions and products: their spellings, their accuracy when fused, and their launches.
#include <polykern/pipeline.hpp>

#include <cmath>

#include "tests/core/ops/operations.hpp"

namespace {

pk::ReduceOptions along_rows() { return {.axes = {-1}, .keep = true}; }

TEST(Expressions, EverySpellingOfAxesKeepsItsMeaning) {
  const pk::Device device({.backend = "reference"});
  const pk::Tensor t = device.ones({2, 3, 4});
  const std::int64_t wide = 1;
  for (const pk::Tensor& all : {pk::sum(t), pk::sum(t, {}), pk::sum(t, std::nullopt), pk::sum(t, std::optional<int>()),
                                pk::sum(t, {.axes = {}}), pk::sum(t, {2, 0, 1})})
    EXPECT_EQ(all.shape(), pk::Shape());
  for (const pk::Tensor& one : {pk::sum(t, 1), pk::sum(t, {1}), pk::sum(t, {wide}), pk::sum(t, std::optional(-2)),
                                pk::sum(t, {.axes = 1}), pk::sum(t, {.axes = {1}}), pk::var(t, {1})})
    EXPECT_EQ(one.shape(), pk::Shape(2, 4));
  EXPECT_EQ(pk::sum(t, {0}).shape(), pk::Shape(3, 4));
  EXPECT_EQ(pk::sum(t, {0, 1}).shape(), pk::Shape(4));
  EXPECT_EQ(pk::max(t, {.keep = true}).shape(), pk::Shape(1, 1, 1));
  EXPECT_EQ(pk::stddev(t, along_rows()).shape(), pk::Shape(2, 3, 1));
  EXPECT_EQ(pk::var(t, {.axes = {0, 2}, .correction = 1}).shape(), pk::Shape(3));
  EXPECT_ERROR(InvalidError, "matmul: the shapes [2, 3, 4] and []", pk::matmul(t, pk::sum(t)));
  EXPECT_ERROR(InvalidError, "softmax: the shape [] has no axis -1", pk::softmax(pk::sum(t)));
}

TEST_P(Operations, AFusedSumLosesAlmostNothing) {
  // Added one by one, or by a few lanes, the terms after the first are lost in part or altogether.
  const auto lost = [](Index row, Index column) { return column == row ? 1 : 0x1.fp-25; };
  const pk::Pipeline alone([](const pk::Tensor& x) { return pk::sum(x, along_rows()); });
  const pk::Pipeline fused([](const pk::Tensor& x) { return (0 * x) + pk::sum(2 * x, along_rows()) / 2; });
  for (const Index length : {Index{16} + awkward(100), draws() ? 700 : 3000 + awkward(9000)}) {
    const pk::Tensor terms = tensor(matrix(is("cpu") ? 16 : 3, length, DType::f32, lost));
    for (const pk::Pipeline& pipeline : {alone, fused}) {
      for (const double total : pipeline(terms).to_vector<double>())
        ASSERT_NEAR(total, 1 + (static_cast<double>(length - 1) * 0x1.fp-25), 6e-7) << length;
    }
  }
}

TEST_P(Operations, ALongProductOfVectorsRunsInAPipeline) {
  const pk::Pipeline inner([](const pk::Tensor& a, const pk::Tensor& b) { return pk::dot(a, b); });
  const pk::Tensor twos = device().full({70'001}, 2.F);
  EXPECT_EQ(inner(twos, twos).item<float>(), 280'004);
  EXPECT_EQ(inner(pk::astype(twos, DType::u8), device().full({2, 70'001}, 1, DType::i8)).to_vector<int>(),
            std::vector(2, 140'002));
  if (!has_doubles()) return;
  EXPECT_EQ(pk::dot(pk::astype(twos, DType::f64) + 0x1p-30, twos).item<double>(), 280'004 + (140'002 * 0x1p-30));
}

TEST_P(Operations, AProductOfIntegersIsExactOrAnError) {
  using Longs = std::vector<std::int64_t>;
  Longs factors(200, 1);
  std::fill_n(factors.begin() + 50, 63, -2);
  EXPECT_EQ(pk::prod(device().tensor(factors)).item<std::int64_t>(), INT64_MIN);
  factors[199] = -1;
  EXPECT_ERROR(InvalidError, "prod: the result does not fit i64", pk::prod(device().tensor(factors)));
  factors.assign(200, INT64_MAX);
  factors[150] = 0;
  EXPECT_EQ(pk::prod(device().tensor(factors)).item<std::int64_t>(), 0);
}

/// The launches of the interpreter, which fuses only by inlining.
template <typename Function>
std::size_t launches_of(const Function& function, const pk::Shape& shape) {
  const pk::Device device({.backend = "reference"});
  const pk::Pipeline pipeline(function);
  const pk::Tensor x = device.uniform(shape);
  EXPECT_LT(pk::max(pk::abs(pipeline(x) - function(x))).template item<float>(), 1e-5);
  return pipeline.launches();
}

TEST(Expressions, ExpressionsFuseAtAnyRank) {
  const auto softmax = [](const pk::Tensor& x) { return pk::softmax(x + 3) * 2; };
  const auto normalized = [](const pk::Tensor& x) {
    const pk::Tensor centred = x - pk::mean(x, along_rows());
    return centred / pk::sqrt(pk::mean(centred * centred, along_rows()));
  };
  for (const pk::Shape& shape : {pk::Shape{5, 40}, pk::Shape{2, 3, 5, 40}, pk::Shape{3, 4, 2, 5, 40}}) {
    EXPECT_EQ(launches_of(softmax, shape), 4U) << shape;
    EXPECT_EQ(launches_of(normalized, shape), 3U) << shape;
  }
}

TEST(Expressions, UpdatesThatReadOneTensorShareALaunch) {
  const pk::Device device({.backend = "reference"});
  const pk::Pipeline pipeline([](const pk::Tensor& x) { return std::vector{(2 * x) + 1, x - 3}; });
  EXPECT_EQ(pipeline.results(device.ones({5})).front().to_vector<float>(), Floats(5, 3));
  EXPECT_EQ(pipeline.launches(), 1U);
}

}  // namespace
