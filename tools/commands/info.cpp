#include <fmt/format.h>
#include <polykern/device.hpp>

#include "tools/commands/commands.hpp"
#include "tools/formats/json_writer.hpp"

namespace polykern::tools {
namespace {

std::string to_json(const DeviceInfo& device) {
  std::vector<std::string> capabilities;
  capabilities.reserve(device.capabilities.size());
  for (const auto& [name, value] : device.capabilities) {
    capabilities.push_back(json_string(name) + ": " + json_string(value));
  }
  return fmt::format(R"({{"name": {}, "driver": {}, "kind": {}, "usable": {}, "reason": {}, "capabilities": {{{}}}}})",
                     json_string(device.name), json_string(device.driver), json_string(to_string(device.kind)),
                     device.usable, json_string(device.reason), fmt::join(capabilities, ", "));
}

std::string to_json(const BackendInfo& backend) {
  return fmt::format(R"({{"name": {}, "usable": {}, "reason": {}, "devices": {}}})", json_string(backend.name),
                     backend.usable, json_string(backend.reason),
                     json_array(backend.devices, [](const DeviceInfo& device) { return to_json(device); }));
}

void print_json(const Info& info) {
  fmt::print("{{\"selected\": {}, \"selected_device\": {}, \"backends\": {}}}\n", json_string(info.selected),
             info.selected_device, json_array(info.backends, [](const BackendInfo& item) { return to_json(item); }));
}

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
  (common.json ? print_json : print_listing)(found);
  return true;
}

}  // namespace polykern::tools
