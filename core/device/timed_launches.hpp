// The launches that a GPU is timing for a profile. Their times are fetched late and many at once, so that the host
// goes on running ahead of the device.
#pragma once

#include <deque>
#include <memory>
#include <mutex>

#include "core/device/raw_device.hpp"
#include "core/device/timeline.hpp"
#include "core/profile/collector.hpp"

namespace polykern::core {

/// Safe to use from several threads. It throws nothing of a device's: a launch that failed is left without a time, and
/// the timeline keeps the failure for whoever reads the result.
class TimedLaunches {
 public:
  explicit TimedLaunches(Timeline& timeline) : timeline_(timeline) {}
  TimedLaunches(const TimedLaunches&) = delete;
  TimedLaunches& operator=(const TimedLaunches&) = delete;
  ~TimedLaunches();

  void add(Timestamp timestamp, std::unique_ptr<DeviceTimer> timer, ProfileEntry entry);
  /// Waits for all of them, and gives their entries their times.
  void finish();

 private:
  /// With this many, the older half is finished.
  static constexpr std::size_t kCapacity = 4096;

  struct Launch {
    Timestamp timestamp;
    std::unique_ptr<DeviceTimer> timer;
    ProfileEntry entry;
  };

  void finish_all_but(std::size_t newest);

  Timeline& timeline_;
  std::mutex mutex_;
  std::deque<Launch> launches_;
};

}  // namespace polykern::core
