// A device's memory, which goes back to its pool with its last owner.
#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "core/device/open_device.hpp"

namespace polykern::core {

/// A block on loan from a device. Once it is filled, only a `Storage::Change` changes it, when no one else holds it.
class DeviceBuffer {
 public:
  DeviceBuffer(std::shared_ptr<OpenDevice> device, DType dtype, std::size_t count)
      : device_(std::move(device)), block_(device_->take(dtype, count)) {}
  DeviceBuffer(std::shared_ptr<OpenDevice> device, const MemoryBlock& block)
      : device_(std::move(device)), block_(block) {}
  DeviceBuffer(const DeviceBuffer&) = delete;
  DeviceBuffer& operator=(const DeviceBuffer&) = delete;
  ~DeviceBuffer() { device_->give_back(block_); }

  [[nodiscard]] const std::shared_ptr<OpenDevice>& device() const { return device_; }
  [[nodiscard]] const MemoryBlock& block() const { return block_; }

 private:
  std::shared_ptr<OpenDevice> device_;
  MemoryBlock block_;
};

using SharedBuffer = std::shared_ptr<const DeviceBuffer>;

/// The program's own memory as a buffer of this device; null if it cannot work on that.
inline SharedBuffer borrow(const std::shared_ptr<OpenDevice>& device, const MemoryBlock& memory) {
  const std::optional<MemoryBlock> block = device->borrow(memory);
  return block ? std::make_shared<const DeviceBuffer>(device, *block) : nullptr;
}

}  // namespace polykern::core
