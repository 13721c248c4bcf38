#include "core/device/timeline.hpp"

namespace polykern::core {

Timestamp Timeline::add(std::uint64_t ticket) {
  const std::scoped_lock lock(mutex_);
  tickets_.push_back(ticket);
  return ++latest_;
}

Timestamp Timeline::latest() const {
  const std::scoped_lock lock(mutex_);
  return latest_;
}

std::optional<std::uint64_t> Timeline::next_ticket(Timestamp timestamp) const {
  const std::scoped_lock lock(mutex_);
  if (timestamp <= succeeded_ || failure_) return std::nullopt;
  return tickets_.front();
}

std::optional<std::string> Timeline::wait_until(Timestamp timestamp) {
  while (next_ticket(timestamp)) {
    const std::scoped_lock waiting(waiting_);
    const std::optional<std::uint64_t> ticket = next_ticket(timestamp);  // Another thread may have waited first.
    if (!ticket) break;
    try {
      raw_.wait(*ticket);
      const std::scoped_lock lock(mutex_);
      tickets_.pop_front();
      ++succeeded_;
    } catch (const BackendError& error) {
      const std::scoped_lock lock(mutex_);
      failure_ = error.what();
    }
  }
  const std::scoped_lock lock(mutex_);
  return timestamp <= succeeded_ ? std::nullopt : failure_;
}

}  // namespace polykern::core
