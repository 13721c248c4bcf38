// What is behind a `Device`, and is shared by its kernels and tensors.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "core/device/candidates.hpp"
#include "core/device/placement.hpp"
#include "core/kernel/variants.hpp"
#include "core/process/log.hpp"
#include "core/process/subject.hpp"

namespace polykern {
class Pipeline;
}

namespace polykern::core {

/// The kernels or pipelines that the library writes for itself, so that a second call compiles nothing. Safe to use
/// from several threads.
template <typename Entry>
class OperationCache {
 public:
  /// Beyond this many entries, it starts afresh.
  static constexpr std::size_t kCapacity = 512;

  /// Calls `make` the first time. An entry that keeps much memory counts as several.
  template <typename Make>
  std::shared_ptr<const Entry> get(std::string_view key, const Make& make, std::size_t weight = 1) {
    const std::scoped_lock lock(mutex_);
    if (const auto known = entries_.find(key); known != entries_.end()) return known->second;
    if (weight_ + weight > kCapacity) {
      entries_.clear();
      weight_ = 0;
    }
    weight_ += weight;
    return entries_.emplace(key, make()).first->second;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const Entry>, std::less<>> entries_;
  std::size_t weight_ = 0;
};

struct LogicalDevice {
  explicit LogicalDevice(const DeviceOptions& options) : candidates(options) {}

  /// For work that no `Kernel` stands for: an operation, or a stage of a pipeline.
  Subject subject(std::string_view name) { return {name, this, &history}; }

  LogHistory history;
  Candidates candidates;
  Placement placement{candidates};
  // These die before the devices that compiled them.
  OperationCache<Setup> kernels;
  OperationCache<Pipeline> pipelines;
};

}  // namespace polykern::core
