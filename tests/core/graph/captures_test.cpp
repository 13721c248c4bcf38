// A pipeline gives what its function would give now, whatever has become of the handles that it captured.
#include <optional>

#include "tests/core/every_backend.hpp"

namespace {

using pk::Tensor;

constexpr auto kSumOfTwo = "(a, b) => a[this.thread.x] + b[this.thread.x]";
constexpr auto kDoubled = "a => a[this.thread.x] * 2";

std::size_t compilations_in(const std::function<void()>& work) {
  setenv("POLYKERN_LOG", "info", 1);
  testing::internal::CaptureStderr();
  work();
  const std::string log = testing::internal::GetCapturedStderr();
  unsetenv("POLYKERN_LOG");
  std::size_t count = 0;
  for (std::size_t at = 0; (at = log.find("compiled a variant", at)) != std::string::npos; ++at) ++count;
  return count;
}

TEST_P(EveryBackend, APipelineFollowsACapturedTensorWithoutCompilingAgain) {
  const pk::Kernel add = device().kernel(kSumOfTwo);
  const pk::Kernel twice = device().kernel(kDoubled);
  Tensor w = device().tensor(Floats{1, 2});
  int runs = 0;
  const pk::Pipeline step([&](const Tensor& x) {
    ++runs;
    return pk::affine(1, twice(add(x, w)), 0);
  });
  const Floats ones{1, 1};
  EXPECT_GT(compilations_in([&] { w = step(ones); }), 0U);
  EXPECT_EQ(compilations_in([&] {
              for (int iteration = 0; iteration < 3; ++iteration) w = step(ones);
            }),
            0U);
  EXPECT_EQ(floats(w), (Floats{46, 62}));
  EXPECT_EQ(step.launches(), 1U);

  Tensor x = step(ones);
  runs = 0;
  for (int iteration = 0; iteration < 3; ++iteration) x = step(x);
  EXPECT_EQ(runs, 0);
}

TEST(Captures, AVariableIsFollowedHoweverItIsAssignedTo) {
  const pk::Device device = reference();
  pk::Kernel kernel = device.kernel(kDoubled);
  struct {
    Tensor weights;
  } model{device.tensor(Floats{1})}, other{device.tensor(Floats{2})};
  pk::Pipeline inner([&] { return kernel(model.weights); });
  const pk::Pipeline outer([&] { return inner(); });
  EXPECT_EQ(floats(outer()), Floats{2});
  std::swap(model, other);
  EXPECT_EQ(floats(outer()), Floats{4});
  model = other;
  EXPECT_EQ(floats(outer()), Floats{2});
  model.weights = device.tensor(Ints{3, 4, 5});
  EXPECT_EQ(floats(outer()), (Floats{6, 8, 10}));
  kernel = device.kernel("a => -a[this.thread.x]");
  EXPECT_EQ(floats(outer()), (Floats{-3, -4, -5}));
  inner = pk::Pipeline([&] { return pk::sort(kernel(model.weights)); });
  EXPECT_EQ(floats(outer()), (Floats{-5, -4, -3}));
  model.weights = device.tensor(Ints{9, 7, 8});
  EXPECT_EQ(floats(outer()), (Floats{-9, -8, -7}));
}

TEST(Captures, AContainerIsFollowedHoweverItChanges) {
  const pk::Device device = reference();
  const pk::Kernel add = device.kernel(kSumOfTwo);
  const auto one = [&](float number) { return device.tensor(Floats{number}); };
  std::vector<Tensor> terms{one(1), one(2)};
  std::vector<Tensor> others{one(10), one(20)};
  const pk::Pipeline total([&](Tensor sum) {
    for (const Tensor& term : terms) sum = add(sum, term);
    return sum;
  });
  EXPECT_EQ(floats(total(Floats{0})), Floats{3});
  terms[1] = one(4);
  EXPECT_EQ(floats(total(Floats{0})), Floats{5});
  terms.swap(others);
  EXPECT_EQ(floats(total(Floats{0})), Floats{30});
  terms.push_back(terms[0]);
  EXPECT_EQ(floats(total(Floats{0})), Floats{40});
  terms = std::vector{one(7)};
  EXPECT_EQ(floats(total(Floats{0})), Floats{7});
}

TEST(Captures, AHandleThatTheFunctionMadeAndTheProgramKeptIsFollowed) {
  const pk::Device device = reference();
  std::optional<Tensor> lazy;
  const pk::Pipeline pipeline([&, twice = device.kernel(kDoubled)] {
    if (!lazy) lazy = device.tensor(Floats{1});
    return twice(*lazy);
  });
  lazy = pipeline();
  EXPECT_EQ(floats(pipeline()), Floats{4});
}

TEST(Captures, WhatIsCapturedByValueLetsTheFunctionRunOnce) {
  int runs = 0;
  const pk::Kernel twice =
      reference().kernel("a => a[this.thread.x] * this.constants.by[0]", {.constants = {{"by", Floats{2}}}});
  const pk::Pipeline pipeline([&runs, twice, w = reference().tensor(Floats{1})] {
    ++runs;
    return twice(w);
  });
  for (int call = 0; call < 3; ++call) EXPECT_EQ(floats(pipeline()), Floats{2});
  EXPECT_EQ(runs, 1);
}

TEST(Captures, AHandleThatIsGoneIsAnError) {
  const pk::Kernel twice = reference().kernel(kDoubled);
  std::optional<Tensor> w = reference().tensor(Floats{1});
  const pk::Pipeline pipeline([&] { return twice(*w); });
  EXPECT_EQ(floats(pipeline()), Floats{2});
  const Tensor taken = std::move(*w);
  EXPECT_ERROR(InvalidError, "has been moved from", pipeline());
  w = twice(taken);
  EXPECT_EQ(floats(pipeline()), Floats{4});
  w.reset();
  EXPECT_ERROR(InvalidError, "has been destroyed", pipeline());
}

}  // namespace
