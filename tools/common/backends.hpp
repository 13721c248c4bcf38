// Questions about backends that several tools ask.
#pragma once

#include <polykern/device.hpp>

#include <string>
#include <vector>

namespace polykern::tools {

/// What to force in turn: the entries of `list`, else those of `POLYKERN_BACKEND`, else every usable backend.
std::vector<std::string> each_backend(std::string list);

/// "vulkan" from "vulkan:1".
std::string backend_name(const std::string& entry);

/// The device that a kernel tries first. Throws if no allowed backend is usable.
DeviceInfo selected_device(const Device& device);

/// Whether that one is.
bool is_hardware_gpu(const Device& device);

}  // namespace polykern::tools
