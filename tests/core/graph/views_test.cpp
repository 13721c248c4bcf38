#include <numeric>

#include "tests/core/every_backend.hpp"

namespace {

using testing::ElementsAre;

pk::Tensor from_one(const pk::Device& device, const pk::Shape& shape) {
  Floats numbers(shape.count());
  std::iota(numbers.begin(), numbers.end(), 1.0F);
  return device.tensor(numbers, shape);
}

constexpr auto kWithNeighbor = "(a, b) => a[this.thread.y][this.thread.x] + 100 * b[this.thread.y][this.thread.x + 1]";

TEST_P(EveryBackend, APipelineLaunchesNothingForAView) {
  const pk::Kernel add = device().kernel(kWithNeighbor);
  const pk::Tensor captured = pk::transpose(from_one(device(), {9, 8}));
  const auto work = [&](const pk::Tensor& a) {
    const pk::Tensor made = add(pk::flip(a, 1), captured);
    return add(pk::slice(pk::transpose(made), {{.step = 2}}), pk::reshape(a[1], {1, -1}));
  };
  const pk::Pipeline pipeline(work);
  for (int rows = 2; rows < 8; ++rows) {
    const pk::Tensor a = from_one(device(), {rows, rows + 1});
    EXPECT_EQ(floats(pipeline(a)), floats(work(a)));
    // From the fifth shape on, sizes are given at launch, and then the two calls may not be worth fusing.
    EXPECT_LE(pipeline.launches(), rows < 6 ? 1 : 2);
  }
}

TEST_P(EveryBackend, OneRecordingServesAViewWhereverItStarts) {
  const pk::Kernel add = device().kernel(kWithNeighbor);
  int runs = 0;
  const auto work = [&](const pk::Tensor& a) {
    ++runs;
    return add(pk::reshape(a[-1], {2, 2}), pk::transpose(a));
  };
  const pk::Pipeline pipeline(work);
  const pk::Tensor stack = from_one(device(), {4, 5, 6});
  for (int place = 0; place < 4; ++place) {
    const pk::Tensor part = pk::slice(stack[place], {{place + 1, place - 6, -1}, {place % 3, (place % 3) + 4}});
    EXPECT_EQ(floats(pipeline(part)), floats(work(pk::contiguous(part))));
  }
  EXPECT_EQ(runs, 4 + 1);
}

TEST_P(EveryBackend, APipelineFollowsWritesToACapturedView) {
  const pk::Tensor source = from_one(device(), {2, 2});
  const pk::Tensor captured = pk::transpose(source);
  const pk::Kernel add = device().kernel(kWithNeighbor);
  const pk::Pipeline pipeline([&](const pk::Tensor& a) { return std::vector{add(a, captured), captured[0]}; });
  const pk::Tensor zeros = device().zeros({2, 2});
  source.clear();
  EXPECT_THAT(floats(pipeline.results(zeros)[0]), ElementsAre(300, 0, 400, 0));
  captured.write(Floats{5, 6, 7, 8});
  EXPECT_THAT(floats(pipeline.results(zeros)[0]), ElementsAre(600, 0, 800, 0));
  EXPECT_THAT(floats(pipeline.results(zeros)[1]), ElementsAre(5, 6));
}

TEST_P(EveryBackend, AssignInAPipelineIsAWriteLikeAnyOther) {
  const pk::Kernel add = device().kernel(kWithNeighbor);
  const pk::Pipeline pipeline([&](const pk::Tensor& a, const pk::Argument& number) {
    const pk::Tensor before = pk::transpose(a);
    const pk::Tensor changed = pk::flip(a, 0);
    pk::assign(a, {{.stop = 1}}, a[1]);
    pk::assign(pk::reshape(changed, -1), {{1, 2}}, number);
    return add(before, changed);
  });
  for (const float number : {0.5F, 9.5F}) {
    const pk::Tensor a = from_one(device(), {2, 2});
    EXPECT_THAT(floats(pipeline(a, number)), ElementsAre(1 + (100 * number), 3, 202, 4));
    EXPECT_THAT(floats(a), ElementsAre(3, 4, 3, 4));
  }
  const pk::Tensor captured = device().zeros({2});
  const pk::Pipeline writes_outside([&](const pk::Tensor& a) {
    pk::assign(captured, {}, a);
    return a;
  });
  EXPECT_ERROR(InvalidError, "a writable tensor must be one of its arguments", writes_outside(device().ones({2})));
}

TEST_P(EveryBackend, ViewsCrossTheEdgesOfALoop) {
  const pk::Kernel add = device().kernel(kWithNeighbor);
  const pk::Kernel below = device().kernel("(a, limit) => a[0][0] < limit ? 1 : 0", {.output = {.x = 1}});
  for (const bool writes : {false, true}) {
    const auto work = [&](const pk::Tensor& a) {
      const pk::Tensor outside = pk::transpose(a);
      pk::Tensor inside;
      const std::vector last = pk::repeat({pk::flip(a)}, [&](std::vector<pk::Tensor>& state) {
        inside = pk::flip(state[0], 1);
        state[0] = pk::transpose(add(state[0], outside));
        if (writes) pk::assign(outside, {{}, {1, 2}}, 2);
        return below(state[0], 800);
      });
      return add(last[0], inside);
    };
    const pk::Tensor a = from_one(device(), {2, 2});
    EXPECT_EQ(floats(pk::Pipeline(work)(a)), floats(work(a)));
  }
}

}  // namespace
