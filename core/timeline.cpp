#include "core/timeline.hpp"

namespace polykern::core {

Moment Timeline::add(std::uint64_t ticket) {
  const std::scoped_lock lock(mutex_);
  tickets_.push_back(ticket);
  return ++latest_;
}

Moment Timeline::latest() const {
  const std::scoped_lock lock(mutex_);
  return latest_;
}

std::optional<std::uint64_t> Timeline::next_ticket(Moment moment) const {
  const std::scoped_lock lock(mutex_);
  if (moment <= sound_ || failure_) return std::nullopt;
  return tickets_.front();
}

std::optional<std::string> Timeline::settle(Moment moment) {
  while (next_ticket(moment)) {
    const std::scoped_lock turn(waiting_);
    const std::optional<std::uint64_t> ticket = next_ticket(moment);  // Another thread may have had its turn first.
    if (!ticket) break;
    try {
      driver_.wait(*ticket);
      const std::scoped_lock lock(mutex_);
      tickets_.pop_front();
      ++sound_;
    } catch (const BackendError& error) {
      const std::scoped_lock lock(mutex_);
      failure_ = error.what();
    }
  }
  const std::scoped_lock lock(mutex_);
  return moment <= sound_ ? std::nullopt : failure_;
}

}  // namespace polykern::core
