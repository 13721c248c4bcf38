// The launches on one device that nobody has waited for yet.
#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string>

#include "core/driver.hpp"

namespace polykern::core {

/// A count of a device's launches: a result is sound if all up to its moment went well. Moment 0 waits for nothing.
using Moment = std::uint64_t;

/// Every ticket is waited for once, in order, so that no failure goes unseen. A launch may read the results of any
/// before it, so the first failure counts for all later moments too.
class Timeline {
 public:
  explicit Timeline(Driver& driver) : driver_(driver) {}

  Moment add(std::uint64_t ticket);
  [[nodiscard]] Moment latest() const;
  /// Waits for the launches up to a moment. If one failed, gives the reason.
  std::optional<std::string> settle(Moment moment);

 private:
  /// The next ticket that `moment` needs.
  std::optional<std::uint64_t> next_ticket(Moment moment) const;

  Driver& driver_;
  std::mutex waiting_;        ///< Held across a wait.
  mutable std::mutex mutex_;  ///< Guards what follows, and is never held for long.
  std::deque<std::uint64_t> tickets_;
  Moment sound_ = 0;
  Moment latest_ = 0;
  std::optional<std::string> failure_;  ///< Of the launch after `sound_`.
};

}  // namespace polykern::core
