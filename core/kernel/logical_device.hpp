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

namespace polykern::core {

/// The kernels that the library writes for itself, so that a second call compiles nothing. Safe to use from several
/// threads.
class KernelCache {
 public:
  /// Beyond this many kernels, it starts afresh.
  static constexpr std::size_t kCapacity = 512;

  /// Calls `make` the first time, for the kernel's source.
  template <typename Make>
  std::shared_ptr<const Setup> get(std::string_view key, const Make& make) {
    const std::scoped_lock lock(mutex_);
    if (const auto known = setups_.find(key); known != setups_.end()) return known->second;
    if (setups_.size() == kCapacity) setups_.clear();
    return setups_.emplace(key, std::make_shared<const Setup>(Setup{{make(), {.random_seed = 0}}})).first->second;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const Setup>, std::less<>> setups_;
};

struct LogicalDevice {
  explicit LogicalDevice(const DeviceOptions& options) : candidates(options) {}

  /// For work that no `Kernel` stands for: an operation, or a stage of a pipeline.
  Subject subject(std::string_view name) { return {name, this, &history}; }

  LogHistory history;
  Candidates candidates;
  Placement placement{candidates};
  KernelCache kernels;  ///< It dies before the devices that compiled them.
};

}  // namespace polykern::core
