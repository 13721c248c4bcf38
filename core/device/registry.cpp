#include "core/device/registry.hpp"

#include <atomic>
#include <map>
#include <mutex>
#include <vector>

#include "core/process/api_scope.hpp"

namespace polykern::core {
namespace {

std::atomic<bool> drivers_exited = false;

struct Registry {
  std::mutex mutex;
  std::map<DeviceKey, std::weak_ptr<OpenDevice>> devices;
};

Registry& registry() {
  static Registry& only = *new Registry;
  return only;
}

std::vector<std::shared_ptr<OpenDevice>> open_devices() {
  const std::scoped_lock lock(registry().mutex);
  std::vector<std::shared_ptr<OpenDevice>> all;
  for (const auto& [key, known] : registry().devices) {
    if (std::shared_ptr<OpenDevice> device = known.lock()) all.push_back(std::move(device));
  }
  return all;
}

void at_exit_on_each_device(void (*work)(OpenDevice&)) noexcept {
  // A signal handler may have called `exit` in the middle of a call, which holds locks.
  if (ForkGuard::held() || !why_gpus_are_gone().empty()) return;
  const ApiScope scope;
  for (const std::shared_ptr<OpenDevice>& device : open_devices()) {
    try {
      work(*device);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): whoever reads a tensor is told.
    }
  }
}

/// `exit` destroys its thread's own objects before any static. So this ends the work in flight before a driver's
/// threads can lose the statics that they use.
struct LastWait {
  LastWait() = default;
  LastWait(const LastWait&) = delete;
  LastWait& operator=(const LastWait&) = delete;
  ~LastWait() {
    at_exit_on_each_device([](OpenDevice& device) { device.wait_until(device.latest()); });
  }
};

/// It runs as the library is loaded, which is nearly always on the main thread.
[[gnu::constructor]] void arrange_last_wait() { thread_local const LastWait kWait; }

}  // namespace

std::shared_ptr<OpenDevice> open_shared(const DeviceKey& key, bool may_vanish,
                                        const std::function<std::shared_ptr<OpenDevice>()>& open) {
  const std::scoped_lock lock(registry().mutex);
  std::erase_if(registry().devices, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<OpenDevice>& known = registry().devices[key];
  std::shared_ptr<OpenDevice> device = known.lock();
  if (device && may_vanish) device->retire_if_lost();
  if (!device || device->retired()) known = device = open();
  return device;
}

void before_drivers_exit() {
  at_exit_on_each_device([](OpenDevice& device) { device.rescue(); });
  drivers_exited = true;
}

bool exiting() { return drivers_exited; }

std::string_view why_gpus_are_gone() {
  if (inherited_gpu_driver()) return "a GPU's driver was loaded before this process was forked, and cannot work in it";
  return drivers_exited ? "the process is exiting, and its drivers have shut down" : "";
}

}  // namespace polykern::core
