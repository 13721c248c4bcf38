// A tensor's storage in the device's own memory, reached through chunks of host memory.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>

#include "backends/common/backend.hpp"
#include "backends/vulkan/queue.hpp"

namespace polykern::vulkan {

class Buffer : public backend::Buffer {
 public:
  /// Declines a size that no shader could bind.
  Buffer(Queue& queue, const Limits& limits, ir::Element element, std::uint64_t count);

  void upload(const void* data) override;
  void download(void* data) override;
  void copy_from(backend::Buffer& other) override;

  [[nodiscard]] const std::shared_ptr<MemorySpan>& span() const { return span_; }

 private:
  /// The bus is several times as fast as one core's copy, so threads each move some whole chunks, between two offsets.
  void in_slices(const std::function<void(std::uint64_t begin, std::uint64_t end)>& transfer) const;
  [[nodiscard]] std::uint64_t chunk_at(std::uint64_t offset) const { return std::min(chunk_bytes_, bytes_ - offset); }

  Queue& queue_;
  std::uint64_t chunk_bytes_;
  std::uint64_t bytes_;
  std::shared_ptr<MemorySpan> span_;
};

}  // namespace polykern::vulkan
