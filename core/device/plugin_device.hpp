// A plugin's C table as a `RawDevice`.
#pragma once

#include <polykern/device.hpp>

#include <cstdint>
#include <memory>
#include <vector>

#include "core/device/raw_device.hpp"

namespace polykern::core {

/// Each device's name, driver and kind; there is at least one. Throws `BackendError`.
std::vector<DeviceInfo> list_devices(const polykern_plugin_table& table);
/// The first of those, at least up to the last that is no software GPU, for a plugin that has the entry. Throws
/// `BackendError`.
std::vector<DeviceInfo> list_hardware(const polykern_plugin_table& table);

/// Throws `BackendError`.
std::string export_with(const polykern_plugin_table& table, const std::string& target,
                        std::span<const std::uint8_t> ir);

/// Throws `BackendError`.
std::unique_ptr<RawDevice> open_plugin_device(const polykern_plugin_table& table, std::uint32_t index, DeviceKind kind,
                                              const Options& options);

}  // namespace polykern::core
