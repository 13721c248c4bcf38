#include "core/ops/shelf.hpp"

#include <algorithm>

#include "core/variants.hpp"

namespace polykern::core::ops {

Shelf::Entry Shelf::routine(const std::string& key, const std::function<std::shared_ptr<const Source>()>& make) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = routines_.find(key); known != routines_.end()) return known->second;
  if (routines_.size() == kCapacity) routines_.clear();
  return routines_.emplace(key, Entry{make(), std::make_shared<Variants>()}).first->second;
}

bool Shelf::runs_groups(Backend& backend) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = groups_.find(&backend); known != groups_.end()) return known->second;
  const bool runs = std::ranges::count(backend.capabilities(), Capabilities::value_type("groups", "yes")) > 0;
  return groups_.emplace(&backend, runs).first->second;
}

}  // namespace polykern::core::ops
