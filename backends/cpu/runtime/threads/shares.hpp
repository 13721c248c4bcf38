// Divides a launch's items among threads, so that each gets the same ones in every launch and all finish together.
#pragma once

#include <atomic>
#include <cstdint>
#include <iterator>
#include <vector>

namespace polykern::cpu {

/// From `begin` up to `end`.
struct IndexRange {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  [[nodiscard]] std::int64_t size() const { return end - begin; }
  bool operator==(const IndexRange&) const = default;
};

/// So many items, which are not worth dividing into fewer than `grain`.
struct Items {
  std::int64_t count = 0;
  std::int64_t grain = 1;
  /// A thread takes one of so many parts of what it has left. Items that may differ in their cost need small parts, and
  /// those whose runs are costly to start need large ones.
  std::int64_t parts = 8;
};

/// Each thread starts with one stretch of the items, and takes runs from its front. In a chain of launches it then
/// finds its rows still in its core's cache. One that has none left steals the back half of the longest stretch.
class Shares {
 public:
  Shares(Items items, int threads);

  /// The next run for this thread. It is empty once other threads are sure to do the rest, so a single thread that
  /// calls it until then gets everything.
  IndexRange take(int thread);

 private:
  /// Both ends fit one word, since they count in units of `unit_` items.
  struct alignas(8) Stretch {
    std::uint32_t begin = 0;
    std::uint32_t end = 0;

    [[nodiscard]] std::uint32_t size() const { return end - begin; }
  };
  /// Processors fetch cache lines in pairs.
  struct alignas(128) Share {
    std::atomic<Stretch> left;
    std::atomic<bool> attended;  ///< Its thread has come, and so will finish it.
  };

  /// Fills a thread's own stretch, which is empty, and says whether there was anything to fill it with.
  bool steal(std::atomic<Stretch>& own);

  std::int64_t count_;
  std::int64_t unit_;
  std::int64_t grain_;  ///< In units.
  std::int64_t parts_;
  std::vector<Share> shares_;
};

/// One thread's runs, of which each is taken as a loop comes to it.
class Runs {
 public:
  explicit Runs(IndexRange only) : run_(only) {}
  Runs(Shares& shares, int thread) : shares_(&shares), thread_(thread), run_(shares.take(thread)) {}

  [[nodiscard]] bool empty() const { return run_.size() == 0; }

  // It is its own iterator.
  [[nodiscard]] Runs begin() const { return *this; }
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }
  IndexRange operator*() const { return run_; }
  void operator++() { run_ = shares_ != nullptr ? shares_->take(thread_) : IndexRange{}; }
  bool operator==(std::default_sentinel_t /*end*/) const { return empty(); }

 private:
  Shares* shares_ = nullptr;
  int thread_ = 0;
  IndexRange run_;
};

}  // namespace polykern::cpu
