// The Vulkan objects that stand for one open device.
#pragma once

#include "backends/common/backend.hpp"
#include "backends/vulkan/api.hpp"
#include "backends/vulkan/limits.hpp"

namespace polykern::vulkan {

/// The most storage buffers that one dispatch binds, on any device.
inline constexpr std::uint32_t kMaxBindings = 1024;

struct Context {
  /// `index` is into `list_devices()`.
  Context(std::uint32_t index, const backend::Properties& options);

  /// Whether the driver must be assumed to have that quirk.
  [[nodiscard]] bool has_silent_resets() const;

  vk::raii::PhysicalDevice physical;
  Limits limits;
  std::uint32_t queue_family;
  vk::raii::Device device;
};

backend::Error translate(const vk::SystemError& error);

/// Runs `call`, and turns Vulkan's exceptions into the plugin's.
template <typename Call>
auto translating(Call call) {
  try {
    return call();
  } catch (const vk::SystemError& error) {
    throw translate(error);
  }
}

}  // namespace polykern::vulkan
