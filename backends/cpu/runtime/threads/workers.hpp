// The threads that share a launch.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>

#include "backends/cpu/runtime/threads/shares.hpp"

namespace polykern::cpu {

class Workers {
 public:
  /// With 0 threads, there is one for each core that the process may use.
  explicit Workers(int threads);

  [[nodiscard]] int threads() const { return threads_; }
  /// For less work than this, waking another core costs more than it gives.
  [[nodiscard]] bool are_worth_waking(double cycles) const { return threads_ > 1 && cycles >= 40'000; }
  /// Calls `work` on each thread that gets any items, with `Runs` that it must go through. Unless `shared`, and where
  /// no other thread is to be had, as in a forked child, the caller gets all the items as one run.
  template <typename Work>
  void divide(Items items, bool shared, const Work& work) {
    if (shared) return share(items, std::cref(work));
    work(Runs({0, items.count}));
  }

 private:
  struct Arena;

  void open_arena();
  void share(Items items, const std::function<void(Runs)>& work);

  int threads_;
  std::once_flag opened_;
  std::shared_ptr<Arena> arena_;
};

}  // namespace polykern::cpu
