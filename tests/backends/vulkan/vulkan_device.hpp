// The vulkan plugin's first device.
#pragma once

#include "tests/backends/support/row_device.hpp"
#include "tests/backends/support/suite.hpp"

namespace polykern::test {

class VulkanDevice : public RowDevice {
 public:
  explicit VulkanDevice(const Options& options = {}) : RowDevice(VULKAN_PLUGIN, options) {}
};

}  // namespace polykern::test
