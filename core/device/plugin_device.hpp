// A plugin's C table as a `RawDevice`.
#pragma once

#include <polykern/device.hpp>

#include <cstdint>
#include <memory>
#include <vector>

#include "core/device/raw_device.hpp"

namespace polykern::core {

/// The name, driver and kind of each device that `list_devices` or `list_hardware` gives. Throws `BackendError`.
std::vector<DeviceInfo> list_devices(decltype(polykern_plugin_table::list_devices) entry);

/// Throws `BackendError`.
std::string export_with(const polykern_plugin_table& table, const std::string& target,
                        std::span<const std::uint8_t> ir);

/// Throws `BackendError`.
std::unique_ptr<RawDevice> open_plugin_device(const polykern_plugin_table& table, std::uint32_t index, DeviceKind kind,
                                              const Options& options);

}  // namespace polykern::core
