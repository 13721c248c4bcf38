// The launches on one device that nobody has waited for yet.
#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <string>

#include "core/device/raw_device.hpp"

namespace polykern::core {

/// A count of a device's launches: a result is sound if all up to its timestamp went well. Timestamp 0 waits for
/// nothing.
using Timestamp = std::uint64_t;

/// Every ticket is waited for once, in order, so that no failure goes unseen. A launch may read the results of any
/// before it, so the first failure counts for all later timestamps too.
class Timeline {
 public:
  explicit Timeline(RawDevice& raw) : raw_(raw) {}

  Timestamp add(std::uint64_t ticket);
  [[nodiscard]] Timestamp latest() const;
  /// Waits for the launches up to a timestamp. If one failed, gives the reason.
  std::optional<std::string> wait_until(Timestamp timestamp);

 private:
  /// The next ticket that `timestamp` needs.
  std::optional<std::uint64_t> next_ticket(Timestamp timestamp) const;

  RawDevice& raw_;
  std::mutex waiting_;        ///< Held across a wait.
  mutable std::mutex mutex_;  ///< Guards what follows, and is never held for long.
  std::deque<std::uint64_t> tickets_;
  Timestamp succeeded_ = 0;
  Timestamp latest_ = 0;
  std::optional<std::string> failure_;  ///< Of the launch after `succeeded_`.
};

}  // namespace polykern::core
