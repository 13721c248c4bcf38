// Hands out parts of a few large Vulkan buffers. A driver may allow only 4,096 allocations, and makes each slowly.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "backends/vulkan/context.hpp"

namespace polykern::vulkan {

/// Memory that goes back to its heap with its last owner. Work in flight is an owner too.
struct MemorySpan {
  vk::DescriptorBufferInfo place{};
  std::byte* mapped = nullptr;  ///< In a host heap.
  /// The epochs between pipeline barriers in which it was last read and written. The queue keeps them, under its lock.
  std::uint64_t last_read = 0;
  std::uint64_t last_written = 0;
  /// Whether a dispatch last filled it from start to end, so that its end is what the cache is likeliest to hold.
  std::atomic<bool> filled_forward = false;
};

class Heap {
 public:
  enum class Side : std::uint8_t { device, host };

  Heap(const Context& context, Side side);

  /// At least one word, and whole words. Null if there is no room. The heap must outlive the span.
  std::shared_ptr<MemorySpan> allocate(std::uint64_t bytes);

 private:
  struct Block {
    vk::raii::DeviceMemory memory;
    vk::raii::Buffer buffer;
    std::uint64_t size;
    std::byte* mapped;
    std::map<std::uint64_t, std::uint64_t> gaps;  ///< The size of each free part, by offset.

    [[nodiscard]] bool unused() const { return !gaps.empty() && gaps.begin()->second == size; }
  };
  struct Lease;

  [[nodiscard]] std::uint32_t memory_type(std::uint32_t allowed) const;
  bool add_block(std::uint64_t bytes);
  static bool take(Block& block, Lease& lease);
  void give_back(const Lease& lease);

  const Context& context_;
  Side side_;
  std::uint64_t alignment_;
  std::uint64_t budget_;
  std::uint64_t block_bytes_;
  std::mutex mutex_;
  std::list<Block> blocks_;
};

}  // namespace polykern::vulkan
