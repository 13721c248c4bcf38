// Reads that clamp, mirror, wrap or interpolate, in lambdas. tests/conformance/sampling.json has those in JavaScript.
#include <array>
#include <cmath>
#include <numeric>

#include "tests/core/every_backend.hpp"

namespace {

/// The indices that `clamped`, `mirrored`, `reflected` and `wrapped` give, in this order.
Ints edge_indices(std::int64_t index, std::int64_t length) {
  const auto within = [&](std::int64_t period) { return ((index % period) + period) % period; };
  const std::int64_t mirrored = within(2 * length);
  const std::int64_t reflected = within(std::max<std::int64_t>((2 * length) - 2, 1));
  const Longs all{std::clamp<std::int64_t>(index, 0, length - 1),
                  mirrored < length ? mirrored : (2 * length) - 1 - mirrored,
                  reflected < length ? reflected : (2 * length) - 2 - reflected, within(length)};
  return {all.begin(), all.end()};
}

template <typename T>
void expect_edge_rules(const pk::Device& device, const std::vector<T>& indices) {
  const pk::Kernel read = device.kernel(
      [](pk::Thread thread, pk::In<T, 1> at, pk::In<int, 1> a) {
        const auto i = at[thread.x];
        return std::array{a.clamped()[i], a.mirrored()[i], a.reflected()[i], a.wrapped()[i]};
      },
      {.dynamic_arguments = true});
  for (const int length : {1, 2, 7}) {
    Ints own_indices(static_cast<std::size_t>(length));
    std::iota(own_indices.begin(), own_indices.end(), 0);
    Ints expected;
    for (const T index : indices) std::ranges::copy(edge_indices(index, length), std::back_inserter(expected));
    EXPECT_EQ(ints(read(indices, own_indices)), expected) << length;
  }
}

TEST_P(EveryBackend, AnEdgeRuleTakesAnyInteger) {
  expect_edge_rules(device(), Ints{INT32_MIN, INT32_MIN + 1, -15, -8, -7, -1, 0, 6, 7, 13, 14, INT32_MAX});
  expect_edge_rules(device(), std::vector<std::uint32_t>{0, 7, 1U << 31U, UINT32_MAX});
  expect_edge_rules(device(), Longs{INT64_MIN / 2, -1, 3, (1LL << 32) + 1});
}

TEST_P(EveryBackend, ALambdaInterpolates) {
  const pk::Kernel blend = device().kernel([](pk::Thread thread, pk::In<float, 1> at, pk::In<std::uint8_t, 3> a) {
    const pk::Float x = at[thread.x];
    return std::array{a.linear()[1][0][x], a[1].clamped().linear()[0.5][x], a.linear().wrapped()[-1][1][x]};
  });
  const pk::Tensor bytes = device().tensor(Bytes{0, 0, 0, 0, 0, 0, 8, 16, 32, 24, 48, 96}, {2, 2, 3});
  // 2^31 is 2 more than a multiple of 3.
  EXPECT_THAT(floats(blend(Floats{-0.25F, 1.5F, 2, 0x1p31F, INFINITY, NAN}, bytes)),
              testing::Pointwise(testing::NanSensitiveFloatEq(),
                                 Floats{6, 16, 42, 24, 48, 72, 32, 64, 96, 0, 64, 96, 0, 64, NAN, NAN, NAN, NAN}));
}

TEST(Sampling, CountsAnImagesRowsFromTheBottom) {
  const pk::Kernel reds = reference().kernel(
      [](pk::Image image) {
        return std::array{image.clamped()[-1][0].r, image.reflected()[3][5].r, image.linear()[0.25F][0].r};
      },
      {.output = pk::Shape()});
  const pk::Tensor column = reference().image(Bytes{0, 0, 0, 0, 51, 0, 0, 0, 255, 0, 0, 0}, {3, 1, 4});
  EXPECT_EQ(floats(reds(column)), (Floats{1, 0.2F, 0.8F}));
}

TEST(Sampling, KeepsTheDigitsOfDoubles) {
  const pk::Kernel blend =
      reference().kernel([](pk::In<double, 1> a) { return a.mirrored().linear()[2.1]; }, {.output = pk::Shape()});
  EXPECT_EQ(blend(Doubles{0.3, 1 + 1e-12}).item<double>(), ((1 + 1e-12) * (3 - 2.1)) + (0.3 * (2.1 - 2)));
}

TEST(Sampling, WritesWhereItWouldRead) {
  const pk::Tensor counts = reference().tensor(Ints{0, 0, 0});
  reference().kernel([](pk::Thread thread, pk::InOut<int, 1> a) { a.clamped()[thread.x - 2] += 1; },
                     {.output = {.x = 6}})(counts);
  EXPECT_EQ(ints(counts), (Ints{3, 1, 2}));
}

TEST_P(EveryBackend, AClampedStencilFusesAsOneWithMinAndMaxDoes) {
  const auto run_twice = [](const std::string& read) {
    const pk::Kernel blur = device().kernel("function (a) { const {x, y} = this.thread, at = (y, x) => " + read +
                                            "; return at(y, x - 1) + at(y + 1, x) + at(y, x + 1); }");
    const pk::Pipeline twice([&](const pk::Tensor& a) { return blur(blur(a)); });
    Floats numbers(std::size_t{40} * 70);
    std::iota(numbers.begin(), numbers.end(), 0.0F);
    const Floats result = floats(twice(device().tensor(numbers, {40, 70})));
    return std::pair(twice.launches(), result);
  };
  EXPECT_EQ(run_twice("a.clamped[y][x]"), run_twice("a[Math.min(y, 39)][Math.min(Math.max(x, 0), 69)]"));
}

}  // namespace
