// How the items of a launch are divided among threads.
#include "backends/cpu/runtime/threads/shares.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <mutex>
#include <thread>
#include <vector>

namespace polykern::cpu {
namespace {

/// The runs of the threads that come, of so many that might.
std::vector<IndexRange> runs_taken(Items items, int threads, int coming) {
  Shares shares(items, threads);
  std::vector<IndexRange> taken;
  std::mutex mutex;
  const auto take_all = [&](int thread) {
    for (const IndexRange run : Runs(shares, thread)) {
      const std::scoped_lock lock(mutex);
      taken.push_back(run);
    }
  };
  std::vector<std::jthread> others;
  for (int thread = 1; thread < coming; ++thread) others.emplace_back(take_all, threads - thread);
  take_all(0);
  others.clear();
  std::ranges::sort(taken, {}, &IndexRange::begin);
  return taken;
}

TEST(Shares, EachItemIsTakenOnceHoweverManyThreadsCome) {
  for (const std::int64_t count : {0LL, 1LL, 15LL, 17LL, 1001LL, 0xFFFFFFFFLL, (1LL << 40U) + 3}) {
    for (const Items items : {Items{count}, Items{count, 7, 2}, Items{count, 5000, 1}}) {
      for (const int coming : {1, 3, 16}) {
        std::int64_t next = 0;
        for (const IndexRange run : runs_taken(items, 16, coming)) {
          ASSERT_EQ(run.begin, next);
          next = run.end;
        }
        ASSERT_EQ(next, count);
      }
    }
  }
}

TEST(Shares, ThreadsThatKeepPaceStayInTheirOwnStretches) {
  Shares shares({.count = 400, .grain = 25}, 4);
  for (const std::int64_t done : {0, 25, 50, 75}) {
    for (const int thread : {2, 0, 3, 1}) {
      const std::int64_t first = (std::int64_t{100} * thread) + done;
      EXPECT_EQ(shares.take(thread), (IndexRange{first, first + 25}));
    }
  }
}

TEST(Shares, AnIdleThreadTakesTheBackOfAStretchButLeavesItsOwnerTheLastGrain) {
  Shares shares({.count = 80, .grain = 10, .parts = 4}, 2);
  EXPECT_EQ(shares.take(1), (IndexRange{40, 50}));
  std::int64_t last = 0;
  for (const IndexRange run : Runs(shares, 0)) last = run.begin;
  EXPECT_EQ(last, 65);
  EXPECT_EQ(shares.take(1), (IndexRange{50, 65}));
}

}  // namespace
}  // namespace polykern::cpu
