// What a case may need, and a device may lack.
#pragma once

#include <polykern/device.hpp>

#include <set>
#include <string>

namespace polykern::tools {

using Features = std::set<std::string>;

/// Throws unless each is the name of a feature.
void require_known(const Features& features);

/// Those that the device's capabilities deny. A device that says nothing of one is taken to have it.
Features features_lacking(const DeviceInfo& device);

}  // namespace polykern::tools
