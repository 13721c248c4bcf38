// What gpu.js offers around a kernel's text.
#include <cmath>
#include <numeric>
#include <set>

#include "tests/core/every_backend.hpp"

namespace {

constexpr auto kDouble = "a => 2 * a[this.thread.x]";

TEST_P(EveryBackend, TheOutputAndTheConstantsOfALiveKernelChange) {
  const pk::Kernel kernel =
      device().kernel("() => this.constants.table[this.thread.x] / this.constants.k + this.thread.y",
                      {.output = {.x = 2}, .constants = {{"table", Floats{2, 4}}, {"k", 2}}});
  const pk::Tensor first = kernel();
  kernel.set_output({.x = 1, .y = 2});
  EXPECT_EQ(floats(kernel()), (Floats{1, 2}));
  kernel.set_constants({{"table", Floats{6, 0}}});
  EXPECT_EQ(floats(kernel()), (Floats{3, 4}));
  kernel.set_constants({{"k", 0.0}});
  EXPECT_EQ(floats(kernel()).front(), INFINITY);
  kernel.set_constants({{"k", -0.0}});
  EXPECT_ERROR(InvalidError, "size in x is 0", kernel.set_output({.x = 0}));
  EXPECT_EQ(floats(kernel()), (Floats{-INFINITY, -INFINITY}));
  EXPECT_EQ(floats(first), (Floats{1, 2}));
}

TEST_P(EveryBackend, ADevicesHelpersServeItsKernelsUnlessTheyHaveTheirOwn) {
  const pk::Device with(
      {.backend = GetParam(), .functions = {"function f(v) { return g(v) + 1; }", "function g(v) { return v * 10; }"}});
  EXPECT_EQ(floats(with.kernel("a => f(a[0])")(Floats{2})), Floats{21});
  const pk::Function typed("function g(v) { return v * 100; }", {{"v", "Number"}}, "Number");
  EXPECT_EQ(floats(with.kernel("a => f(a[0])", {.functions = {typed}})(Floats{2})), Floats{201});
}

TEST(Helpers, AWrongDeclarationIsRefused) {
  const auto with = [](const pk::Function& helper) { return reference().kernel("() => 1", {.functions = {helper}}); };
  EXPECT_ERROR(InvalidError, "'w', which its helper does not have", with({"function f(v) {}", {{"w", "Number"}}}));
  EXPECT_ERROR(InvalidError, "'Vector'", with({"function f(v) {}", {"Vector"}}));
  EXPECT_ERROR(InvalidError, "'Vector'", with({"function f(v) {}", {}, "Vector"}));
}

TEST(Helpers, ADevicesDeclarationsAreCheckedEvenIfTheHelperGivesWay) {
  const auto with = [](const pk::Function& helper) {
    const pk::Device owner(
        {.backend = "reference", .functions = {helper, {"function g(u) { return u; }", {{"u", "Number"}}}}});
    return owner.kernel("() => f(2)", {.output = {.x = 1}, .functions = {"function f(w) { return w; }"}});
  };
  EXPECT_ERROR(InvalidError, "'w', which its helper does not have", with({"function f(v) {}", {{"w", "Number"}}}));
  EXPECT_ERROR(InvalidError, "'Vector'", with({"function h(v) {}", {}, "Vector"}));
  EXPECT_EQ(floats(with({"function f(v) {}", {{"v", "Number"}}})()), Floats{2});
}

TEST_P(EveryBackend, AMapByPositionHasVectorsInThreeDimensions) {
  const pk::Results results =
      device()
          .kernel("() => pair(this.thread.z)[1] + one()",
                  {.output = {.x = 1, .y = 1, .z = 2},
                   .map = {"function pair(v) { return [v, v + 5]; }", "function one() { return 1; }"}})
          .results();
  EXPECT_EQ(floats(results.result), (Floats{6, 7}));
  EXPECT_EQ(results.map.at("0").shape(), (pk::Shape{2, 1, 1, 2}));
  EXPECT_EQ(floats(results.map.at("0")), (Floats{0, 5, 1, 6}));
  EXPECT_EQ(floats(results.map.at("1")), (Floats{1, 1}));
}

TEST_P(EveryBackend, APictureIsReadEitherWayUpAndStretchedOverAnother) {
  const pk::Tensor ramp =
      device().kernel("() => this.color(this.thread.y, 0, 0)", {.output = {.x = 1, .y = 2}, .graphical = true})();
  EXPECT_EQ(ramp.pixels(), (Bytes{255, 0, 0, 255, 0, 0, 0, 255}));
  EXPECT_EQ(ramp.pixels(pk::RowOrder::bottom_first), (Bytes{0, 0, 0, 255, 255, 0, 0, 255}));
  const pk::Kernel stretch =
      device().kernel("image => this.color(image)", {.output = {.x = 1, .y = 4}, .graphical = true});
  EXPECT_EQ(stretch(ramp).pixels(), (Bytes{255, 0, 0, 255, 255, 0, 0, 255, 0, 0, 0, 255, 0, 0, 0, 255}));
  EXPECT_ERROR(InvalidError, "not an image", device().tensor(Bytes{1, 2, 3, 4}, {1, 1, 4}).pixels());
}

TEST_P(EveryBackend, ATensorIsClonedClearedAndReleased) {
  const pk::Kernel twice = device().kernel(kDouble);
  const pk::Tensor tensor = twice(Floats{1, 2});
  const pk::Tensor clone = tensor.clone();
  std::future<Floats> earlier = pk::to_vector_async<float>(tensor);
  tensor.clear();
  EXPECT_EQ(floats(twice(tensor)), (Floats{0, 0}));
  EXPECT_EQ(earlier.get(), (Floats{2, 4}));
  const pk::Tensor computed = twice(clone);
  clone.release();
  EXPECT_EQ(floats(computed), (Floats{4, 8}));
  EXPECT_ERROR(InvalidError, "released", floats(clone));
  EXPECT_ERROR(InvalidError, "released", twice(clone));
}

TEST_P(EveryBackend, ACallWritesIntoATensorThatIsNotAmongItsInputs) {
  const pk::Kernel twice = device().kernel(kDouble);
  const pk::Tensor output = device().tensor(Floats{5, 5});
  const pk::Tensor earlier = twice(output);
  twice.into(output, Floats{1, 2});
  EXPECT_ERROR(InvalidError, "also an input", twice.into(output, output));
  EXPECT_ERROR(InvalidError, "shape [3], and the tensor to write into is f32 of shape [2]",
               twice.into(output, Floats{1, 2, 3}));
  EXPECT_EQ(floats(output), (Floats{2, 4}));
  EXPECT_EQ(floats(earlier), (Floats{10, 10}));
}

TEST_P(EveryBackend, ALiveValueIsAskedForOnceBeforeEachCallThatNamesIt) {
  float time = 0;
  const pk::Device with({.backend = GetParam(), .live_values = {{"time", [&] { return time += 0.5F; }}}});
  const pk::Kernel kernel = with.kernel("k => time() + time() * k + shift()",
                                        {.output = {.x = 1}, .live_values = {{"shift", [] { return 100.0F; }}}});
  EXPECT_EQ(floats(kernel(2)), Floats{101.5F});
  with.kernel(kDouble)(Floats{1});
  EXPECT_EQ(floats(kernel(2)), Floats{103});
}

TEST_P(EveryBackend, OneSeedGivesTheSameRandomNumbersEverywhere) {
  constexpr auto kDraws =
      "() => { let sum = 0; for (let i = 0; i <= this.thread.x; i++) sum = Math.random(); return sum; }";
  const pk::Settings seeded{.output = {.x = 9, .y = 3, .z = 2}, .random_seed = 42};
  const pk::Kernel here = device().kernel(kDraws, seeded);
  const pk::Kernel oracle = reference().kernel(kDraws, seeded);
  const Floats first = floats(here());
  EXPECT_EQ(first, floats(oracle()));
  const Floats second = floats(here());
  EXPECT_EQ(second, floats(oracle()));
  EXPECT_NE(first, second);
  here.set_random_seed(42);
  EXPECT_EQ(floats(here()), first);
  here.set_random_seed(43);
  EXPECT_NE(floats(here()), first);
}

TEST(Random, WithoutASeedEachKernelHasItsOwn) {
  const auto draw = [] { return floats(reference().kernel("() => Math.random()", {.output = {.x = 8}})()); };
  EXPECT_NE(draw(), draw());
}

/// Chi-squared of pairs over 32 x 32 bins. With 1,023 degrees of freedom it is 1023 +- 45.
double chi_squared(const Floats& first, const Floats& second, std::size_t lag, float scale) {
  const auto bin = [&](float value) { return static_cast<std::size_t>(value * scale) % 32; };
  std::vector<double> counts(1024);
  for (std::size_t index = lag; index < first.size(); ++index)
    ++counts[(bin(first[index]) * 32) + bin(second[index - lag])];
  const double expected = static_cast<double>(first.size() - lag) / 1024;
  return std::accumulate(counts.begin(), counts.end(), 0.0, [&](double sum, double count) {
    return sum + ((count - expected) * (count - expected) / expected);
  });
}

TEST(Random, IsUniformAndIndependentBetweenDrawsCellsAndCalls) {
  constexpr std::size_t kSide = 256;
  const pk::Kernel kernel =
      pk::Device({.backend = "cpu"})
          .kernel("() => [Math.random(), Math.random()]", {.output = {.x = kSide, .y = kSide}, .random_seed = 0});
  const Floats numbers = floats(kernel());
  const Floats next_call = floats(kernel());
  EXPECT_THAT(numbers, testing::Each(testing::AllOf(testing::Ge(0), testing::Lt(1))));
  // The highest five bits, and the lowest.
  for (const float scale : {32.0F, 0x1p24F}) {
    for (const std::size_t lag : {std::size_t{1}, std::size_t{2}, 2 * kSide}) {
      EXPECT_NEAR(chi_squared(numbers, numbers, lag, scale), 1023, 4 * 45) << lag;
    }
    EXPECT_NEAR(chi_squared(numbers, next_call, 0, scale), 1023, 4 * 45);
  }
}

}  // namespace
