// The plugins' devices that are open in this process.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <tuple>
#include <vector>

#include "core/backend.hpp"

namespace polykern::core {

/// A plugin's file, a device's index, and the options.
using DeviceKey = std::tuple<std::filesystem::path, std::size_t, Options>;

/// Every `Device` that asks for the same thing shares it. Opening a GPU is slow, and a tensor would otherwise keep a
/// copy for each `Device` that it ever met.
std::shared_ptr<Backend> open_shared(const DeviceKey& key, const std::function<std::shared_ptr<Backend>()>& open);

/// All that `open_shared` would share.
std::vector<std::shared_ptr<Backend>> open_backends();

}  // namespace polykern::core
