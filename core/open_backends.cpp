#include "core/open_backends.hpp"

#include <map>
#include <mutex>

namespace polykern::core {
namespace {

struct Registry {
  std::mutex mutex;
  std::map<DeviceKey, std::weak_ptr<Backend>> backends;
};

Registry& registry() {
  static Registry& only = *new Registry;
  return only;
}

}  // namespace

std::shared_ptr<Backend> open_shared(const DeviceKey& key, const std::function<std::shared_ptr<Backend>()>& open) {
  const std::scoped_lock lock(registry().mutex);
  std::erase_if(registry().backends, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<Backend>& known = registry().backends[key];
  std::shared_ptr<Backend> backend = known.lock();
  if (!backend || backend->retired()) known = backend = open();
  return backend;
}

std::vector<std::shared_ptr<Backend>> open_backends() {
  const std::scoped_lock lock(registry().mutex);
  std::vector<std::shared_ptr<Backend>> all;
  for (const auto& [key, known] : registry().backends) {
    if (std::shared_ptr<Backend> backend = known.lock()) all.push_back(std::move(backend));
  }
  return all;
}

}  // namespace polykern::core
