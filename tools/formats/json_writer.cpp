#include "tools/formats/json_writer.hpp"

#include <nlohmann/json.hpp>

namespace polykern::tools {
namespace {

Report to_report(const DeviceInfo& device) {
  Report capabilities = Report::object();
  for (const auto& [name, value] : device.capabilities) capabilities[name] = value;
  return {{"name", device.name},     {"driver", device.driver}, {"kind", to_string(device.kind)},
          {"usable", device.usable}, {"reason", device.reason}, {"capabilities", capabilities}};
}

Report to_report(const BackendInfo& backend) {
  Report devices = Report::array();
  for (const DeviceInfo& device : backend.devices) devices.push_back(to_report(device));
  return {{"name", backend.name}, {"usable", backend.usable}, {"reason", backend.reason}, {"devices", devices}};
}

}  // namespace

std::string json_text(const Report& report) {
  // The library puts a space after a colon only when it also breaks lines. Within a string, a line break is escaped.
  std::string line;
  for (const char letter : report.dump(0, ' ', false, Report::error_handler_t::replace)) {
    if (letter != '\n') line += letter;
    if (letter == '\n' && line.back() == ',') line += ' ';
  }
  return line;
}

std::string json_string(const std::string& text) { return json_text(text); }

std::string info_as_json(const Info& info) {
  Report backends = Report::array();
  for (const BackendInfo& backend : info.backends) backends.push_back(to_report(backend));
  return json_text({{"selected", info.selected}, {"selected_device", info.selected_device}, {"backends", backends}});
}

}  // namespace polykern::tools
