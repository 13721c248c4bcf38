// Times the launches that a thread finishes on the host, without the compiling and copying around them.
#pragma once

#include <chrono>
#include <utility>

namespace polykern::core {

/// It counts for its thread for as long as it lives.
class LaunchClock {
 public:
  LaunchClock() : outer_(std::exchange(current(), this)) {}
  LaunchClock(const LaunchClock&) = delete;
  LaunchClock& operator=(const LaunchClock&) = delete;
  ~LaunchClock() { current() = outer_; }

  /// Without a clock, it only calls `launch`.
  template <typename Launch>
  static auto time(const Launch& launch) {
    LaunchClock* clock = current();
    if (clock == nullptr) return launch();
    const auto start = std::chrono::steady_clock::now();
    const auto result = launch();
    clock->seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    ++clock->launches;
    return result;
  }

  double seconds = 0;
  double launches = 0;

 private:
  static LaunchClock*& current() {
    thread_local LaunchClock* clock = nullptr;
    return clock;
  }

  LaunchClock* outer_;
};

}  // namespace polykern::core
