// What is behind a `Device`, and is shared by its kernels and tensors.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "core/device/candidates.hpp"
#include "core/device/placement.hpp"
#include "core/kernel/variants.hpp"

namespace polykern::core {

/// The kernels that the library writes for itself, so that a second call compiles nothing. Safe to use from several
/// threads.
class KernelCache {
 public:
  /// Beyond this many kernels, it starts afresh.
  static constexpr std::size_t kCapacity = 512;

  struct Entry {
    std::shared_ptr<const KernelSource> source;
    std::shared_ptr<Variants> variants;
  };

  /// Calls `make` the first time.
  Entry get(const std::string& key, const std::function<std::shared_ptr<const KernelSource>()>& make) {
    const std::scoped_lock lock(mutex_);
    if (const auto known = entries_.find(key); known != entries_.end()) return known->second;
    if (entries_.size() == kCapacity) entries_.clear();
    return entries_.emplace(key, Entry{make(), std::make_shared<Variants>()}).first->second;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, Entry> entries_;
};

struct LogicalDevice {
  explicit LogicalDevice(const DeviceOptions& options) : candidates(options) {}

  Candidates candidates;
  Placement placement{candidates};
  KernelCache kernels;  ///< It dies before the devices that compiled them.
};

}  // namespace polykern::core
