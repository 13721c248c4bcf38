// What every backend's pipelines fuse. The random programs of tests/programs hold fusing to the calls' meaning.
#include <polykern/operations.hpp>

#include <numeric>

#include "tests/core/every_backend.hpp"

namespace {

constexpr auto kTimes = "(a, b) => a[this.thread.y][this.thread.x] * b[this.thread.y][this.thread.x]";
constexpr auto kPlus = "(a, k) => a[this.thread.x] + k";

TEST_P(EveryBackend, AReductionTakesInTheStagesThatFeedItAndIsDoneOnce) {
  const pk::Kernel times = device().kernel(kTimes);
  const pk::Tensor twos = device().tensor(Floats(6000, 2), {60, 100});
  const pk::Pipeline total([](const pk::Tensor& a) { return pk::sum(a); });
  const pk::Pipeline dots(
      [&](const pk::Tensor& a) { return std::vector{pk::sum(times(times(a, a), a)), pk::sum(times(times(a, a), a))}; });
  EXPECT_EQ(total(twos).item<float>(), 12000);
  const std::vector<pk::Tensor> both = dots.results(twos);
  EXPECT_EQ(both[0].item<float>(), 48000);
  EXPECT_EQ(dots.launches(), total.launches());
  both[0].clear();
  EXPECT_EQ(both[1].item<float>(), 48000);
}

TEST_P(EveryBackend, AWriteOrdersOnlyTheStagesThatTouchItsTensor) {
  const pk::Device either({.backend = std::string(GetParam()).append(",reference")});
  const pk::Kernel plus = either.kernel(kPlus);
  const pk::Kernel wipe = either.kernel("a => { a[this.thread.x] = 100; }", {.writable = {"a"}});
  const pk::Pipeline pipeline([&](const pk::Tensor& read, const pk::Tensor& written) {
    const pk::Tensor before = plus(read, 1);
    wipe(written);
    return plus(before, 10);
  });
  const pk::Tensor a = either.tensor(Floats{1, 2});
  const pk::Tensor b = either.tensor(Floats{1, 2});
  EXPECT_EQ(floats(pipeline(a, b)), (Floats{12, 13}));
  EXPECT_EQ(pipeline.launches(), 2U);
  EXPECT_EQ(floats(b), (Floats{100, 100}));
  EXPECT_EQ(floats(pipeline(a, a)), (Floats{12, 13}));
  EXPECT_EQ(floats(a), (Floats{100, 100}));
}

TEST_P(EveryBackend, ALoopStopsAtTheFirstConditionThatFails) {
  const pk::Kernel plus = device().kernel(kPlus);
  const pk::Kernel differs = device().kernel("(a, stop) => a[0] !== stop", {.output = {.x = 1}});
  const pk::Pipeline count([&](const pk::Tensor& start, const pk::Argument& stop) {
    return pk::repeat({start},
                      [&](std::vector<pk::Tensor>& state) { return differs(state[0] = plus(state[0], 1), stop); });
  });
  for (const int stop : {1, 2, 9, 10, 11, 12, 100, 101}) {
    const auto last = static_cast<float>(stop);
    EXPECT_EQ(floats(count(Floats{0, 0.5F}, stop)), (Floats{last, last + 0.5F}));
  }
}

TEST(Fusion, AReshapeAfterALoopShowsItsLastState) {
  const pk::Kernel plus = reference().kernel(kPlus);
  const pk::Kernel below = reference().kernel("a => a[0][0] < 3", {.output = {.x = 1}});
  const pk::Pipeline count([&](const pk::Tensor& start) {
    const auto iteration = [&](std::vector<pk::Tensor>& state) {
      return below(pk::reshape(std::exchange(state[0], plus(state[0], 1)), {1, 1}));
    };
    return pk::reshape(pk::repeat({start}, iteration).front(), {1, 1});
  });
  EXPECT_EQ(floats(count(Floats{0})), Floats{4});
}

TEST(Fusion, SiblingsAndManyInputsShareALaunchWhereTheDeviceTakesThem) {
  const pk::Device device = reference();
  const pk::Kernel plus = device.kernel(kPlus);
  const pk::Pipeline siblings([&](const pk::Tensor& a) { return std::vector{plus(a, 1), plus(a, 2)}; });
  EXPECT_EQ(floats(siblings.results(Floats{1, 2})[1]), (Floats{3, 4}));
  EXPECT_EQ(siblings.launches(), 1U);

  std::vector<pk::Tensor> terms;
  while (terms.size() < 30) terms.push_back(device.tensor(Floats{1, 2}));
  const auto add = [](const pk::Tensor& total, const pk::Tensor& term) { return pk::axpy(1.5F, term, total); };
  const pk::Pipeline all([&](const pk::Tensor& a) { return std::accumulate(terms.begin(), terms.end(), a, add); });
  EXPECT_EQ(floats(all(device.tensor(Floats{0, 0}))), (Floats{45, 90}));
  EXPECT_EQ(all.launches(), 1U);
}

TEST(Fusion, SizesThatWereEqualMayDifferLater) {
  const pk::Kernel plus = reference().kernel(kPlus);
  const pk::Kernel pair = reference().kernel("(a, b) => a[this.thread.x] + b[this.thread.x] + b.length");
  const pk::Pipeline pipeline([&](const pk::Tensor& a, const pk::Tensor& b) { return pair(a, plus(b, 1)); });
  for (std::size_t size = 2; size < 12; ++size)
    EXPECT_EQ(floats(pipeline(Floats(size), Floats(size))), Floats(size, static_cast<float>(size) + 1));
  for (std::size_t size = 2; size < 12; ++size)
    EXPECT_EQ(floats(pipeline(Floats(size + 1), Floats(size))).back(), static_cast<float>(size));
}

}  // namespace
