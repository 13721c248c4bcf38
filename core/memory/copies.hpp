// The copies of some numbers on other devices than their own.
#pragma once

#include <algorithm>
#include <mutex>
#include <utility>
#include <vector>

#include "core/memory/device_buffer.hpp"

namespace polykern::core {

/// A tensor shares them with its clones and views, so the numbers go to a device once, whichever of those is used
/// there first. Safe to use from several threads.
class Copies {
 public:
  /// Null if there is none.
  template <typename Predicate>
  [[nodiscard]] SharedBuffer find(const Predicate& is_wanted) const {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find_if(buffers_, [&](const SharedBuffer& buffer) { return is_wanted(*buffer); });
    return found != buffers_.end() ? *found : nullptr;
  }

  void add(SharedBuffer buffer) {
    const std::scoped_lock lock(mutex_);
    buffers_.push_back(std::move(buffer));
  }

  void remove(const SharedBuffer& buffer) {
    const std::scoped_lock lock(mutex_);
    std::erase(buffers_, buffer);
  }

 private:
  mutable std::mutex mutex_;
  std::vector<SharedBuffer> buffers_;
};

}  // namespace polykern::core
