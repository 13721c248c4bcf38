#include "core/device/timed_launches.hpp"

#include "core/process/api_scope.hpp"

namespace polykern::core {

// The profile of a whole program outlives its devices.
TimedLaunches::~TimedLaunches() { finish(); }

void TimedLaunches::add(Timestamp timestamp, std::unique_ptr<DeviceTimer> timer, ProfileEntry entry) {
  const std::scoped_lock lock(mutex_);
  launches_.push_back({timestamp, std::move(timer), std::move(entry)});
  if (launches_.size() == kCapacity) finish_all_but(kCapacity / 2);
}

void TimedLaunches::finish() {
  const ApiScope scope;
  const std::scoped_lock lock(mutex_);
  finish_all_but(0);
}

void TimedLaunches::finish_all_but(std::size_t newest) {
  for (; launches_.size() > newest; launches_.pop_front()) {
    const auto& [timestamp, timer, entry] = launches_.front();
    if (timeline_.wait_until(timestamp)) continue;
    if (const std::optional<double> seconds = timer->seconds()) entry.set_time(Profile::Timer::device, *seconds);
  }
}

}  // namespace polykern::core
