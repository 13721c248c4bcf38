// Writes one buffer twice with no barrier between. It exits with 0 even without a driver, so that only a message from
// the synchronization validation can make CTest fail it.
#include <cstdio>
#include <exception>

#include "backends/vulkan/api.hpp"

namespace {

void write_twice() {
  const vk::raii::Context loader;
  const vk::raii::Instance instance(loader, vk::InstanceCreateInfo{});
  const float priority = 1;
  const vk::DeviceQueueCreateInfo queue{.queueCount = 1, .pQueuePriorities = &priority};
  const vk::raii::Device device(instance.enumeratePhysicalDevices().at(0),
                                {.queueCreateInfoCount = 1, .pQueueCreateInfos = &queue});
  const vk::raii::Buffer buffer(device, {.size = 64, .usage = vk::BufferUsageFlagBits::eTransferDst});
  const vk::raii::DeviceMemory memory(device, {.allocationSize = buffer.getMemoryRequirements().size});
  buffer.bindMemory(*memory, 0);

  const vk::raii::CommandPool pool(device, vk::CommandPoolCreateInfo{});
  const auto commands = device.allocateCommandBuffers({.commandPool = *pool, .commandBufferCount = 1});
  commands[0].begin({});
  commands[0].fillBuffer(*buffer, 0, 64, 1);
  commands[0].fillBuffer(*buffer, 0, 64, 2);
  commands[0].end();
}

}  // namespace

int main() {
  try {
    write_twice();
  } catch (const std::exception& error) {
    std::puts(error.what());
  }
}
