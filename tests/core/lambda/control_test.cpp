// Chains of branches, and loops whose step the kernel computes.
#include <array>
#include <cstdint>

#include "tests/core/every_backend.hpp"

namespace {

TEST_P(EveryBackend, ElseIfEvaluatesItsConditionOnlyWhereCppWould) {
  const auto lambda = [](pk::Thread thread) {
    pk::Var<int> n = thread.x;
    pk::Var<int> tests;
    pk::Var<int> chosen;
    // It would never end for 0.
    const auto twos_in = [](const pk::Int& whole) {
      pk::Var<int> twos;
      pk::while_([&] { return (whole >> twos) % 2 == 0; }, [&] { ++twos; });
      return twos;
    };
    pk::if_(n == 0, [&] { chosen = 1, n = 1; })
        .else_if_(n == 1, [&] { chosen = 2; })
        .else_if_(tests++ + n == 2, [&] { chosen = 3; })
        .else_if_([&] { return (tests += 10) + n == 14; }, [&] { chosen = 4; })
        .else_if_(twos_in(thread.x) == 2, [&] { chosen = 5; })
        .else_([&] { chosen = 6; });
    return std::array<pk::Int, 2>{chosen, tests};
  };
  EXPECT_EQ(ints(device().kernel(lambda, {.output = {.x = 6}})()), (Ints{1, 0, 2, 0, 3, 1, 4, 11, 5, 11, 6, 11}));
}

TEST(Lambda, AnAtomicInTheConditionOfElseIfRunsInTheOtherCellsOnly) {
  const pk::Tensor tickets = reference().tensor(Ints{0});
  const auto lambda = [](pk::Thread thread, const pk::InOut<int, 1>& next) {
    pk::if_(thread.x % 2 == 0, [] {}).else_if_(pk::atomic_add(next[0], 1) == 1, [] { pk::return_(1); });
    return 0;
  };
  EXPECT_EQ(ints(reference().kernel(lambda, {.output = {.x = 5}})(tickets)), (Ints{0, 0, 0, 1, 0}));
  EXPECT_EQ(ints(tickets), Ints{2});
}

TEST(Lambda, UnderDebugTheConditionOfElseIfReadsInTheOtherCellsOnly) {
  const auto lambda = [](pk::Thread thread, const pk::In<int, 1>& a) {
    const pk::Array<int, 2> least{2, 2};
    pk::if_(thread.x == 0, [] {}).else_if_(a[thread.x - 1] >= least[thread.x - 1], [] { pk::return_(1); });
    return 0;
  };
  const pk::Kernel kernel = reference().kernel(lambda, {.debug = true});
  EXPECT_EQ(ints(kernel(Ints{1, 2, 3})), (Ints{0, 0, 1}));
  EXPECT_ERROR(SourceError, "index 2 is out of range", kernel(Ints{1, 2, 3, 4}));
}

/// Each row is a loop's begin, end and step. Gives its iterations and its last counter.
template <typename T>
auto run_loops(pk::Thread thread, const pk::In<T, 2>& loops) {
  const pk::Vec<T, 3> loop = loops[thread.x];
  pk::Var<pk::Vec<T, 2>> seen;
  pk::Var step = loop.z;
  pk::for_(loop.x, loop.y, step, [&](const auto& counter) {
    seen = {seen.x + 1, counter};
    step = 0;
  });
  return seen;
}

TEST_P(EveryBackend, ALoopTakesAStepOfEitherSignAtRunTime) {
  const std::vector<Ints> loops{{0, 10, 3},
                                {0, 9, 3},
                                {10, 0, -4},
                                {0, 10, -1},
                                {10, 0, 1},
                                {0, 10, 0},
                                {10, 0, 0},
                                {INT32_MAX - 5, INT32_MAX, 4},
                                {INT32_MIN, INT32_MAX, INT32_MAX},
                                {INT32_MAX, INT32_MIN, INT32_MIN}};
  EXPECT_EQ(ints(device().kernel(run_loops<int>, {.output = {.x = 10}})(loops)),
            (Ints{4, 9, 3, 6, 3, 2, 0, 0, 0, 0, 0, 0, 0, 0, 2, INT32_MAX - 1, 3, INT32_MAX - 1, 2, -1}));
  const std::vector<Longs> long_loops{{INT64_MIN, INT64_MAX, INT64_MAX}, {5, -(1LL << 33), -(1LL << 32)}};
  EXPECT_EQ(longs(device().kernel(run_loops<std::int64_t>, {.output = {.x = 2}})(long_loops)),
            (Longs{3, INT64_MAX - 1, 3, 5 - (1LL << 33)}));
}

TEST(Lambda, AStepMayBeWiderThanItsCounter) {
  const auto lambda = [](const pk::Long& step, const pk::Uint& unsigned_step) {
    pk::Var<int> iterations;
    pk::for_(0, 10, step, [&](const pk::Int&) { iterations += 1; });
    pk::for_(0, 10, unsigned_step, [&](const pk::Int&) { iterations += 10; });
    return iterations;
  };
  EXPECT_EQ(ints(reference().kernel(lambda, {.output = {.x = 1}})((1LL << 32) + 1, UINT32_MAX)), Ints{11});
}

}  // namespace
