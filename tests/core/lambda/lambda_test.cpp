// Kernels in C++. Expected values come from the same arithmetic on the host.
#include <cmath>
#include <optional>

#include "tests/core/every_backend.hpp"

namespace {

using pk::Float;
using pk::In;
using pk::Int;
using pk::Thread;
using pk::Uint;
using pk::Var;

/// An ordinary template, which serves the host and the kernel alike.
template <typename Integer>
auto integer_arithmetic(const Integer& a, const Integer& b) {
  return std::array<Integer, 8>{a / b, a % b, (a << 3) ^ b, a >> 1, ~a & 0xFF, -a | b, a * b - 7, (a < b) + (a == -7)};
}

TEST_P(EveryBackend, ALambdasIntegersAreThoseOfCpp) {
  const Ints left{-7, 7, 100, -1};
  const Ints right{2, -2, 7, 5};
  Ints expected;
  for (std::size_t index = 0; index < left.size(); ++index) {
    for (const int value : integer_arithmetic(left[index], right[index])) expected.push_back(value);
  }
  const pk::Tensor result = device().kernel([](Thread thread, const In<int, 1>& a, const In<int, 1>& b) {
    return integer_arithmetic(a[thread.x], b[thread.x]);
  })(left, right);
  EXPECT_EQ(result.dtype(), pk::DType::i32);
  EXPECT_EQ(result.shape(), (pk::Shape{4, 8}));
  EXPECT_EQ(ints(result), expected);
}

TEST_P(EveryBackend, ALambdasOverflowWrapsAndItsConversionsCut) {
  const pk::Kernel kernel = device().kernel(
      [](Int whole, Uint bits, Float real, pk::Bool flag) {
        return std::array<Uint, 7>{whole + 1,
                                   bits * 2654435761U,
                                   bits >> 31,
                                   Int(real),
                                   pk::bit_cast<unsigned>(real),
                                   pk::countl_zero(bits >> 8),
                                   !flag || whole < bits};
      },
      {.output = {.x = 1}});
  EXPECT_EQ(kernel(INT32_MAX, 4000000000U, -2.75F, true).to_vector<unsigned>(),
            (std::vector<unsigned>{0x80000000, 4000000000U * 2654435761U, 1, 0xFFFFFFFE, 0xC0300000, 8, 1}));
}

template <typename Real>
auto all_functions(const Real& x) {
  using namespace std;  // NOLINT(google-build-using-namespace): for the host's floats. A kernel's are found by their
                        // type.
  return std::array<Real, 30>{sqrt(x),      cbrt(x),  exp(x),          expm1(x),       log(x),       log1p(x),
                              log2(x),      log10(x), sin(x),          cos(x),         tan(x),       asin(x),
                              acos(x),      atan(x),  sinh(x),         cosh(x),        tanh(x),      asinh(x),
                              acosh(x + 1), atanh(x), atan2(x, -2.0F), hypot(x, 2.0F), pow(x, 2.5F), fmod(-9 * x, 2.0F),
                              floor(-x),    ceil(x),  trunc(-3 * x),   round(-5 * x),  abs(-x),      erf(-2 * x)};
}

TEST_P(EveryBackend, ALambdaHasTheFunctionsOfCmath) {
  const pk::Kernel kernel = device().kernel([](Float x) { return all_functions(x); }, {.output = {.x = 1}});
  for (const float x : {0.5F, 0.8F}) {
    EXPECT_THAT(floats(kernel(x)), testing::Pointwise(testing::FloatNear(2e-5F), all_functions(x)));
  }
  const pk::Kernel choices = device().kernel(
      [](Float x) {
        return std::array<Float, 6>{pk::clamp(x, 0, 1),  pk::min(x, 2),
                                    pk::sign(x),         pk::isnan(pk::sqrt(-x)),
                                    pk::isfinite(x / 0), pk::select(x > 2, [&] { return x * 2; }, [] { return 1; })};
      },
      {.output = {.x = 1}});
  EXPECT_EQ(floats(choices(3)), (Floats{1, 2, 1, 1, 0, 6}));
}

TEST_P(EveryBackend, ALambdaBranchesLoopsAndJumps) {
  const pk::Kernel collatz = device().kernel([](Thread thread, const In<int, 1>& starts) {
    Var n = starts[thread.x];
    pk::if_(n <= 0, [] { pk::return_(-1); });
    Var<int> steps;
    pk::while_([&] { return n != 1; },
               [&] {
                 pk::if_(n % 2 == 0, [&] { n /= 2; }).else_([&] { n = 3 * n + 1; });
                 ++steps;
               });
    return steps;
  });
  EXPECT_EQ(ints(collatz(Ints{1, 6, 27, 0})), (Ints{0, 8, 111, -1}));

  const pk::Kernel previous_prime = device().kernel([](Thread thread, const In<int, 1>& limits) {
    Var<int> found;
    pk::for_(limits[thread.x], 1, -1, [&](Int candidate, pk::Loop candidates) {
      pk::for_(2, candidate, [&](Int divisor) {
        pk::if_(divisor * divisor > candidate, [] { pk::break_(); });
        pk::if_(candidate % divisor != 0, [] { pk::continue_(); });
        pk::continue_(candidates);
      });
      found = candidate;
      pk::break_(candidates);
    });
    return found;
  });
  EXPECT_EQ(ints(previous_prime(Ints{1, 2, 28, 100})), (Ints{0, 2, 23, 97}));
}

TEST_P(EveryBackend, ALambdaHasLocalArraysThatAreNewInEachIteration) {
  const pk::Kernel counts = device().kernel(
      [](Thread thread, const In<std::uint8_t, 2>& rows) {
        pk::Array<int, 2, 3> table{1, 2, 3, 4, 5, 6};
        const pk::Array<int, 2, 3> before = table;
        pk::for_(0, rows[thread.x].size(), [&](Int column) {
          pk::Array<int, 40> fresh;
          fresh[column]++;
          table[thread.x][rows[thread.x][column]] += 10 * (fresh[0] + fresh[column]) + before[0][0];
        });
        return table;
      },
      {.output = {.x = 2}});
  EXPECT_EQ(ints(counts(std::vector<Bytes>{{0, 3, 2}, {1, 1, 200}})), (Ints{22, 2, 14, 4, 5, 6, 1, 2, 3, 4, 37, 6}));
}

TEST_P(EveryBackend, ALambdaKeepsFurtherOutputsAndFollowsEachCallsSizes) {
  const pk::Kernel kernel = device().kernel([](Thread thread, const In<float, 2>& a) {
    const Float value = a[thread.y][thread.x + 1];
    pk::if_(value > 2, [&] { pk::keep("place", std::array{thread.x, thread.output.y}); });
    pk::keep("positive", value > 0);
    return value + a.size(1);
  });
  const pk::Results results = kernel.results(std::vector<Floats>{{1, 2, 3}});
  EXPECT_EQ(floats(results.result), (Floats{5, 6, 3}));
  EXPECT_EQ(ints(results.map.at("place")), (Ints{0, 0, 1, 1, 0, 0}));
  EXPECT_EQ(results.map.at("positive").to_vector<std::uint8_t>(), (Bytes{1, 1, 0}));
  EXPECT_EQ(floats(kernel(std::vector<Floats>{{1, 2}, {3, 4}})), (Floats{4, 2, 6, 2}));
}

TEST_P(EveryBackend, ALambdaReadsAndDrawsImagesFromTheBottomRow) {
  const pk::Tensor picture = device().image(Bytes{10, 20, 30, 40, 50, 60, 70, 80}, {2, 1, 4});
  const pk::Tensor drawn = device().kernel([](Thread thread, const pk::Image& image) {
    return pk::Color{image[thread.y][thread.x].b, thread.y, image[0][0].a};
  })(picture);
  EXPECT_EQ(drawn.pixels(), (Bytes{30, 255, 80, 255, 70, 0, 80, 255}));
  const pk::Kernel second =
      device().kernel([](const pk::ImageArray& images) { return images[1][0][0].r * 255; }, {.output = {.x = 1}});
  EXPECT_FLOAT_EQ(second(device().image(Bytes{1, 2, 3, 4, 5, 6, 7, 8}, {2, 1, 1, 4})).item<float>(), 5);
}

TEST_P(EveryBackend, ALambdaDrawsTheRandomNumbersOfJavaScript) {
  const pk::Settings settings{.output = {.x = 5, .y = 2}, .random_seed = 3};
  EXPECT_EQ(floats(device().kernel([] { return std::array{pk::random(), pk::random()}; }, settings)()),
            floats(reference().kernel("() => [Math.random(), Math.random()]", settings)()));
}

Int count_to(const Int& end) {
  Var<int> iterations;
  pk::for_(0, end, [&](const Int&) { iterations += 1; });
  return iterations;
}

TEST_P(EveryBackend, ALambdaTakesTheSettingsThatApplyToIt) {
  const pk::Kernel kernel =
      device().kernel(count_to, {.output = {.x = 1}, .return_type = "u8", .loop_max_iterations = 300});
  EXPECT_EQ(kernel(300).to_vector<std::uint8_t>(), Bytes{44});
  EXPECT_THAT([&] { kernel(301); }, testing::ThrowsMessage<pk::InvalidError>(testing::HasSubstr("loopMaxIterations")));
}

TEST(Lambda, RefusesAnArgumentOfAnotherType) {
  const pk::Kernel kernel = reference().kernel([](const In<float, 1>& a, Int n, Float k) { return a[n] * k; });
  EXPECT_EQ(floats(kernel(Floats{1, 2}, 1.0, 3)), (Floats{6, 6}));
  EXPECT_ERROR(InvalidError, "'#1': the kernel takes f32 of shape [any], and is given i32", kernel(Ints{1}, 0, 1));
  EXPECT_ERROR(InvalidError, "is given f32 of shape [1, 1]", kernel(std::vector<Floats>{{1}}, 0, 1));
  EXPECT_ERROR(InvalidError, "'#2': the kernel takes i32, which cannot hold 0.5", kernel(Floats{1}, 0.5, 1));
  EXPECT_ERROR(InvalidError, "cannot hold 16777217", kernel(Floats{1}, 0, 16777217));
  EXPECT_ERROR(InvalidError, "takes a single value", kernel(Floats{1}, Floats{1}, 1));
  EXPECT_ERROR(InvalidError, "'#3' is missing", kernel(Floats{1}, 0));
}

TEST(Lambda, RefusesAValueOutsideItsScopeAndSaysWhere) {
  std::optional<Float> leaked;
  const int line = __LINE__ + 2;
  const auto leaks = [&](Float x) {
    pk::if_(x > 0, [&] { leaked.emplace(x * 2); });
    return *leaked;
  };
  EXPECT_ERROR(SourceError, std::to_string(line).insert(0, "lambda_test.cpp:"), reference().kernel(leaks));
  EXPECT_ERROR(InvalidError, "used in another", reference().kernel([&] { return *leaked; }));
  EXPECT_ERROR(InvalidError, "inside a kernel's function", *leaked + 1);
}

TEST(Lambda, RefusesMistakesThatShowOnlyWhileTracing) {
  const auto refuses = [](const std::string& words, const std::function<void(const In<float, 1>&)>& mistake) {
    const auto body = [&](const In<float, 1>& a) { return mistake(a), Float(1); };
    EXPECT_THAT([&] { return reference().kernel(body); },
                testing::ThrowsMessage<pk::InvalidError>(testing::HasSubstr(words)));
  };
  refuses("no loop around this break_", [](const auto&) { pk::break_(); });
  refuses("shape [2] in one place and [] in another", [](const auto& a) { pk::return_(std::array{a[0], a[1]}); });
  refuses("no such axis", [](const auto& a) { pk::keep("size", a.size(1)); });
  refuses("another type", [](const auto& a) { pk::keep("k", a[0]), pk::keep("k", a.size()); });
  EXPECT_ERROR(InvalidError, "captures", reference().kernel(count_to, {.constants = {{"n", 1}}}));
}

TEST(Lambda, UnderDebugAReadOutOfRangeHasItsLine) {
  const int line = __LINE__ + 1;
  const auto shifted = [](Thread thread, const In<float, 1>& a) { return a[thread.x + 1]; };
  EXPECT_ERROR(SourceError, std::to_string(line).insert(0, "lambda_test.cpp:"),
               reference().kernel(shifted, {.debug = true})(Floats{1, 2}));
}

}  // namespace
