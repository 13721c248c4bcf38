#include "tools/common/backends.hpp"

#include <algorithm>
#include <cstdlib>

#include "tools/common/text.hpp"

namespace polykern::tools {

std::vector<std::string> each_backend(std::string list) {
  const char* const variable = std::getenv("POLYKERN_BACKEND");
  if (list.empty() && variable != nullptr) list = variable;
  std::erase(list, ' ');
  std::vector<std::string> entries = split(list, ',');
  std::erase(entries, "");
  if (!entries.empty()) return entries;
  for (const BackendInfo& backend : Device().info().backends) {
    if (backend.usable) entries.push_back(backend.name);
  }
  return entries;
}

std::string backend_name(const std::string& entry) { return entry.substr(0, entry.find(':')); }

DeviceInfo selected_device(const Device& device) {
  const Info info = device.info();
  const auto backend = std::ranges::find(info.backends, info.selected, &BackendInfo::name);
  if (backend != info.backends.end()) return backend->devices.at(info.selected_device);
  // A call is refused with each allowed backend's reason.
  device.kernel("() => 0", {.output = {.x = 1}})();
  throw Error("no allowed backend is usable here");
}

bool is_hardware_gpu(const Device& device) {
  const DeviceKind kind = selected_device(device).kind;
  return kind == DeviceKind::discrete_gpu || kind == DeviceKind::integrated_gpu;
}

}  // namespace polykern::tools
