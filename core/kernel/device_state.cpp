#include "core/kernel/device_state.hpp"

namespace polykern::core {

KernelCache::Entry KernelCache::get(const std::string& key,
                                    const std::function<std::shared_ptr<const KernelSource>()>& make) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = entries_.find(key); known != entries_.end()) return known->second;
  if (entries_.size() == kCapacity) entries_.clear();
  return entries_.emplace(key, Entry{make(), std::make_shared<Variants>()}).first->second;
}

}  // namespace polykern::core
