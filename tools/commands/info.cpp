#include <fmt/format.h>
#include <polykern/device.hpp>

#include "tools/commands/commands.hpp"
#include "tools/formats/json_writer.hpp"

namespace polykern::tools {
namespace {

void print_listing(const Info& info) {
  for (const BackendInfo& backend : info.backends) {
    fmt::print("{}: {}\n", backend.name, backend.usable ? "usable" : "not usable: " + backend.reason);
    for (std::size_t index = 0; const DeviceInfo& device : backend.devices) {
      fmt::print("  {}:{}  {} ({})\n", backend.name, index++, device.name, to_string(device.kind));
      if (!device.driver.empty()) fmt::print("    driver: {}\n", device.driver);
      if (!device.usable) fmt::print("    not usable: {}\n", device.reason);
      for (const auto& [name, value] : device.capabilities) fmt::print("    {}: {}\n", name, value);
    }
  }
  fmt::print("selected: {}\n", info.selected.empty() ? "none, as no allowed backend is usable"
                                                     : fmt::format("{}:{}", info.selected, info.selected_device));
}

}  // namespace

bool info(const CommonOptions& common) {
  const Info found = Device(common.device).info();
  if (common.json) {
    fmt::print("{}\n", info_as_json(found));
  } else {
    print_listing(found);
  }
  return true;
}

}  // namespace polykern::tools
