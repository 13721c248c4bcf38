// Every backend times its launches, and gives the same numbers meanwhile.
#include "tests/core/every_backend.hpp"

namespace {

constexpr auto kTwiceAsMuch = "function twice(a) { return 2 * a[this.thread.x]; }";

Names launched(const pk::Profile& profile) {
  Names names;
  for (const pk::Profile::Entry& entry : profile.entries) names.push_back(entry.name);
  return names;
}

TEST_P(EveryBackend, AProfileHasATimeForEachLaunch) {
  constexpr std::size_t kCalls = 150;  // More than a batch.
  const pk::Kernel twice = device().kernel(kTwiceAsMuch);
  const pk::Tensor given = device().tensor(Floats{1, 2, 3});
  pk::Tensor result;
  const pk::Profile profile = device().profile([&] {
    for (std::size_t call = 0; call < kCalls; ++call) result = twice(given);
  });
  EXPECT_EQ(floats(result), (Floats{2, 4, 6}));
  EXPECT_EQ(launched(profile), Names(kCalls, "twice"));
  EXPECT_EQ(profile.compilations.size(), 1U);
  for (const pk::Profile::Entry& entry : profile.entries) {
    EXPECT_EQ(entry.backend, GetParam());
    EXPECT_EQ(entry.bytes, 24U);
    EXPECT_NE(entry.timer, pk::Profile::Timer::none);
    EXPECT_GT(entry.seconds, 0);
  }
}

TEST_P(EveryBackend, AProfileNamesOperationsAndFusedLaunches) {
  const pk::Kernel twice = device().kernel(kTwiceAsMuch);
  const pk::Kernel less = device().kernel("a => a[this.thread.x] - 1", {.name = "less"});
  const pk::Tensor given = device().tensor(Floats{3, 1, 2});
  EXPECT_EQ(launched(device().profile([&] { EXPECT_EQ(pk::sum(given).item<int>(), 6); })), Names{"sum"});
  const pk::Pipeline pipeline([&](const pk::Tensor& a) { return pk::sort(less(twice(a))); });
  const Names names = launched(device().profile([&] { EXPECT_EQ(floats(pipeline(given)), (Floats{1, 3, 5})); }));
  ASSERT_GE(names.size(), 2U);
  EXPECT_EQ(names.front(), "twice+less");
  EXPECT_THAT(std::span(names).subspan(1), testing::Each("sort"));
}

TEST_P(EveryBackend, AViewThatIsMadeDenseCountsAsATransfer) {
  constexpr std::size_t kCells = std::size_t{150} * 150;
  const pk::Kernel twice = device().kernel(kTwiceAsMuch);
  const pk::Tensor square = pk::reshape(twice(Floats(kCells, 1)), {150, 150});
  const pk::Profile profile = device().profile([&] {
    twice(pk::reshape(pk::transpose(square), {-1}));
    twice(square[1]);
  });
  ASSERT_EQ(launched(profile), (Names{"twice", "twice"}));
  EXPECT_EQ(profile.entries[0].bytes, 8 * kCells);
  EXPECT_EQ(profile.entries[1].bytes, 8U * 150);
  ASSERT_EQ(profile.transfers.size(), 1U);
  EXPECT_EQ(profile.transfers[0].kind, pk::Profile::Kind::copy);
  EXPECT_EQ(profile.transfers[0].name, "twice");
}

TEST_P(EveryBackend, AProfileFollowsALoopAndALaunchThatMayFail) {
  const pk::Kernel twice = device().kernel(kTwiceAsMuch);
  const pk::Kernel small = device().kernel("function small(a) { let n = 0; while (n < a[0]) n++; return n < 8; }",
                                           {.loop_max_iterations = 100});
  const pk::Pipeline pipeline([&](const pk::Tensor& a) {
    return pk::repeat({a}, [&](std::vector<pk::Tensor>& state) { return small(state[0] = twice(state[0])); });
  });
  const pk::Profile profile = device().profile([&] { EXPECT_EQ(floats(pipeline(Floats{1})), Floats{8}); });
  EXPECT_EQ(launched(profile), (Names{"twice", "small", "twice", "small", "twice", "small"}));
  for (const pk::Profile::Entry& entry : profile.entries) EXPECT_NE(entry.timer, pk::Profile::Timer::none);
}

}  // namespace
