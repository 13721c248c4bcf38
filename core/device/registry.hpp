// The plugins' devices that are open in this process, and what becomes of them when it exits: `exit` tears drivers
// down while the program's static destructors may still call.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string_view>
#include <tuple>

#include "core/device/open_device.hpp"

namespace polykern::core {

/// A plugin's file, a device's index, and the options.
using DeviceKey = std::tuple<std::filesystem::path, std::size_t, Options>;

/// Every `Device` that asks for the same thing shares it. Opening a GPU is slow, and a tensor would otherwise keep a
/// copy for each `Device` that it ever met. `may_vanish` says that others in the process can destroy such a device
/// between two calls, so that one which is open is tried before it is shared.
std::shared_ptr<OpenDevice> open_shared(const DeviceKey& key, bool may_vanish,
                                        const std::function<std::shared_ptr<OpenDevice>()>& open);

/// The handler of a `host::ExitWatch` on a plugin's libraries. It saves what only a GPU holds, and then `exiting` is
/// true.
void before_drivers_exit();

/// Whether the libraries behind the plugins may have been torn down.
bool exiting();

/// Why no GPU's driver may be called any more, after a fork or at the exit; empty if they may.
std::string_view why_gpus_are_gone();

}  // namespace polykern::core
