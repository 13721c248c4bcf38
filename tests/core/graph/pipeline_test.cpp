#include <thread>

#include "tests/core/every_backend.hpp"

namespace {

using pk::Tensor;
using Tensors = std::vector<Tensor>;

constexpr auto kAdd = "(a, b) => a[this.thread.x] + b[this.thread.x]";
constexpr auto kScale = "(a, k) => a[this.thread.x] * k";

TEST_P(EveryBackend, APipelineIsRecordedOnceAndItsElementWiseCallsFuse) {
  const pk::Kernel add = device().kernel(kAdd);
  const pk::Kernel scale = device().kernel(kScale);
  const Tensor captured = device().tensor(Floats{100, 200});
  int recordings = 0;
  const pk::Pipeline pipeline([&](const Tensor& a, const pk::Argument& k) {
    ++recordings;
    return add(scale(add(a, a), k), captured);
  });
  EXPECT_EQ(floats(pipeline(Floats{1, 2}, 0.25F)), (Floats{100.5F, 201}));
  captured.write(Floats{10, 20});
  EXPECT_EQ(floats(pipeline(Floats{3, 4}, 1.5F)), (Floats{19, 32}));
  EXPECT_EQ(pipeline.launches(), 1U);
  EXPECT_EQ(recordings, 1);
  EXPECT_EQ(floats(pipeline(Floats{1, 2, 3}, -2)), (Floats{6, 12, -12}));
  EXPECT_EQ(recordings, 2);
}

TEST_P(EveryBackend, FusedCallsGiveWhatSeparateOnesDo) {
  struct Pair {
    const char* producer;
    const char* consumer;
    std::size_t most_launches;
    const char* type = "";
  };
  const std::vector<Floats> input{{1, 2, 3}, {4, 5, 6}, {7, 8, 90}};
  for (const Pair& pair : std::initializer_list<Pair>{
           {"a => a[y()][x()] + 1", "a => a[y()][x() - 1] + 10 * a[y() + 1][x()]", 1},
           {"a => a[x()][y()] * 2", "a => x() > 0 ? a[0][a[y()][x()] % 5] : a.length", 1},
           {"a => [a[y()][x()], x(), y()]", "a => a[y()][x()][x() + 1] - a[y()][x()][0]", 1},
           {"a => { let s = 0; for (let k = 0; k < a[y()][x()]; k++) s += k; return s; }", "a => a[y()][x()] / 2", 1},
           {"a => a[y()][x()] * 1.5", "a => a[y()][x()] + 1", 1, "i32"},
           {"a => a[y()][x()] * 100", "a => a[y()][x()] + 1", 1, "u8"},
           {"a => a[y()][x() - 1] + a[y()][x() + 1]", "a => a[y() - 1][x()] + a[y() + 1][x()]", 2},
           {"a => a[y()][x()] + 1", "a => { let s = 0; for (let k = 0; k < 50; k++) s += a[y()][k]; return s; }", 1}}) {
    const std::vector<pk::Function> place{"function x() { return this.thread.x; }",
                                          "function y() { return this.thread.y; }"};
    const auto chain_on = [&](const pk::Device& where) {
      return [first = where.kernel(pair.producer, {.functions = place, .return_type = pair.type}),
              second = where.kernel(pair.consumer, {.output = {.x = 3, .y = 3}, .functions = place})](const Tensor& a) {
        return second(first(a));
      };
    };
    const pk::Pipeline pipeline(chain_on(device()));
    EXPECT_EQ(floats(pipeline(input)), floats(chain_on(reference())(reference().tensor(input)))) << pair.producer;
    EXPECT_LE(pipeline.launches(), pair.most_launches) << pair.producer;
  }
}

TEST_P(EveryBackend, APipelineHoldsKernelMapsLambdasAndOtherPipelines) {
  const pk::Kernel mapped = device().kernel(
      "a => square(a[this.thread.x]) + this.constants.table[this.thread.x]",
      {.constants = {{"table", Floats{10, 20}}}, .map = {{"square", "function square(v) { return v * v; }"}}});
  const pk::Kernel negate = device().kernel([](pk::Thread thread, const pk::In<float, 1>& a) { return -a[thread.x]; });
  const pk::Pipeline inner([&](const Tensor& a) { return negate(a); });
  const pk::Pipeline outer([&](const Tensor& a) {
    const pk::Results both = mapped.results(inner(a));
    return Tensors{both.result, inner(both.map.at("square"))};
  });
  const Tensors results = outer.results(Floats{2, 3});
  EXPECT_EQ(floats(results.at(0)), (Floats{14, 29}));
  EXPECT_EQ(floats(results.at(1)), (Floats{-4, -9}));
  EXPECT_LE(outer.launches(), 2U);
  mapped.set_constants({{"table", Floats{0, 1}}});
  EXPECT_EQ(floats(outer(Floats{2, 3})), (Floats{4, 10}));
}

TEST_P(EveryBackend, AJacobiSolverRunsUntilItsResidualIsSmall) {
  const pk::Kernel sweep = device().kernel(R"(u => {
    const x = this.thread.x;
    return x === 0 || x === u.length - 1 ? u[x] : (u[x - 1] + u[x + 1]) / 2;
  })");
  const pk::Kernel still_moving = device().kernel(R"((u, v, limit) => {
    let most = 0;
    for (let x = 0; x < u.length; x++) most = Math.max(most, Math.abs(u[x] - v[x]));
    return most > limit;
  })",
                                                  {.output = {.x = 1}});
  const auto solve = [&](const Tensor& start, const pk::Argument& limit) {
    return pk::repeat({start}, [&](Tensors& state) {
      const Tensor before = state[0];
      state[0] = sweep(sweep(before));
      return still_moving(before, state[0], limit);
    });
  };
  const pk::Pipeline pipeline(solve);
  const Tensor start = device().tensor(Floats{0, 0, 0, 0, 4});
  const Floats solution = floats(pipeline(start, 1e-5F));
  EXPECT_THAT(solution, testing::Pointwise(testing::FloatNear(1e-4F), Floats{0, 1, 2, 3, 4}));
  EXPECT_EQ(solution, floats(solve(start, 1e-5F).front()));
  EXPECT_EQ(floats(pipeline(start, 2.5F)), (Floats{0, 0, 1, 2, 4}));
  EXPECT_LE(pipeline.launches(), 3U);
}

TEST_P(EveryBackend, EachReplayDrawsNewRandomNumbersAndThreadsShareAPipeline) {
  const pk::Settings seeded{.random_seed = 1};
  constexpr auto kNoise = "a => a[this.thread.x] + Math.random()";
  const pk::Kernel noise = device().kernel(kNoise, seeded);
  const pk::Kernel scale = device().kernel(kScale);
  const pk::Kernel oracle = reference().kernel(kNoise, seeded);
  const pk::Pipeline noisy([&](const Tensor& a) { return noise(scale(a, 0)); });
  for (int call = 0; call < 2; ++call) EXPECT_EQ(floats(noisy(Floats{1, 2})), floats(oracle(Floats{0, 0})));

  const pk::Pipeline times_four([&](const Tensor& a) { return scale(scale(a, 2), 2); });
  const auto use = [&](float value) {
    for (int call = 0; call < 20; ++call) EXPECT_EQ(floats(times_four(Floats{value})), Floats{4 * value});
  };
  const std::jthread one(use, 1.0F);
  const std::jthread another(use, 2.0F);
}

TEST(Pipeline, ItsFunctionCannotReadOrWriteTensors) {
  const pk::Kernel scale = reference().kernel(kScale);
  const Tensor other = reference().tensor(Floats{1});
  const auto run = [](const std::function<void(const Tensor&)>& mistake) {
    pk::Pipeline([&](const Tensor& a) { return mistake(a), a; })(Floats{1});
  };
  EXPECT_ERROR(InvalidError, "cannot read a tensor", run([&](const Tensor& a) { floats(scale(a, 2)); }));
  EXPECT_ERROR(InvalidError, "cannot clear", run([&](const Tensor&) { other.clear(); }));
  EXPECT_ERROR(InvalidError, "cannot write", run([&](const Tensor& a) { scale.into(other, a, 2); }));
  EXPECT_ERROR(InvalidError, "changes the shapes", run([&](const Tensor& a) {
                 pk::repeat({a}, [&](Tensors& state) { return state[0] = scale(Floats{1, 2}, 0); });
               }));
  EXPECT_EQ(floats(scale(other, 2)), Floats{2});
  const pk::Pipeline same([](const Tensor& a) { return a; });
  EXPECT_ERROR(InvalidError, "takes a tensor", same(1));
  EXPECT_ERROR(InvalidError, "takes 1 arguments, and was given 0", same());
}

TEST(Pipelines, NoReplayLeavesAnythingForTheNext) {
  const pk::Device device = reference();
  const pk::Kernel count = device.kernel("a => { a[0]++; }", {.output = {.x = 1}, .writable = {"a"}});
  const pk::Tensor start = device.tensor(Floats{5});
  const pk::Pipeline fresh([&] {
    const pk::Tensor own = start.clone();
    count(own);
    return std::vector{own, device.tensor(Floats{1})};
  });
  for (const pk::Tensor& result : fresh.results()) result.clear();
  start.write(Floats{7});
  EXPECT_EQ(floats(fresh.results()[0]), Floats{8});
  EXPECT_EQ(floats(fresh.results()[1]), Floats{1});

  const pk::Tensor square = device.tensor(Floats{5}, {1, 1});
  EXPECT_ERROR(InvalidError, "one of its arguments", pk::Pipeline([&] { return count(pk::reshape(square, {1})); })());
  const auto iteration = [&](std::vector<pk::Tensor>& state) { return count(state[0]); };
  EXPECT_ERROR(InvalidError, "a loop's state", pk::Pipeline([&] { return pk::repeat({start}, iteration); })());
  EXPECT_ERROR(InvalidError, "cannot read", pk::Pipeline([&] { return pk::affine(start.item<float>(), start, 0); })());
}

TEST(Pipelines, AnOperationRoundsALargeWholeNumberAsItDoesOutside) {
  const pk::Pipeline scale([](const pk::Tensor& x, const pk::Argument& by) { return pk::affine(by, x, 0); });
  EXPECT_EQ(floats(scale(reference().tensor(Floats{1}), 123456789)), Floats{123456789.0F});
}

}  // namespace
