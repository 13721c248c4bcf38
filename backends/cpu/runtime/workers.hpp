// The threads that share a launch.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>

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
};

class Workers {
 public:
  /// With 0 threads, there is one for each core that the process may use.
  explicit Workers(int threads);

  [[nodiscard]] int threads() const { return threads_; }
  /// For less work than this, waking another core costs more than it gives.
  [[nodiscard]] bool are_worth_waking(double cycles) const { return threads_ > 1 && cycles >= 40'000; }
  /// Calls `work` on rectangles that cover the rows and columns, from several threads if `shared`. Where no other
  /// thread is to be had, as in a forked child, the caller does it all.
  template <typename Work>
  void cover(Items rows, Items columns, bool shared, const Work& work) {
    if (shared) return share(rows, columns, work);
    work({0, rows.count}, {0, columns.count});
  }

 private:
  struct Arena;

  void open_arena();
  void share(Items rows, Items columns, const std::function<void(IndexRange rows, IndexRange columns)>& work);

  int threads_;
  std::once_flag opened_;
  std::shared_ptr<Arena> arena_;
};

}  // namespace polykern::cpu
