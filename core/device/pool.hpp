// Keeps a device's buffers for reuse, since allocating costs more than a small kernel does.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

#include "core/device/raw_device.hpp"

namespace polykern::core {

/// A device's buffer and what it has room for.
struct MemoryBlock {
  polykern_buffer* buffer = nullptr;
  void* address = nullptr;  ///< Null unless the host can use the memory directly.
  DType dtype = DType::f32;
  std::size_t count = 0;
  bool borrowed = false;  ///< It is the program's own memory, and no pool's.

  [[nodiscard]] std::size_t bytes() const { return count * size_of(dtype); }
  /// For two that have addresses.
  [[nodiscard]] bool overlaps(const MemoryBlock& other) const {
    const auto start = reinterpret_cast<std::uintptr_t>(address);
    const auto other_start = reinterpret_cast<std::uintptr_t>(other.address);
    return other_start < start + bytes() && start < other_start + other.bytes();
  }
};

/// Calls take effect in order on a device, so a block may be reused while work on it is in flight.
/// The blocks in use and the idle ones together stay within `kSlackBytes` of the most that was ever in use at once.
class Pool {
 public:
  static constexpr std::size_t kSlackBytes = std::size_t{64} << 20;
  static constexpr std::size_t kMaxIdleBlocks = 256;

  Pool(RawDevice& raw, std::size_t max_idle_bytes);
  ~Pool();

  MemoryBlock take(DType dtype, std::size_t count);
  void give_back(const MemoryBlock& block) noexcept;
  /// Frees the idle blocks, and says whether there were any.
  bool clear() noexcept;
  /// All that it has made and not freed, of those that the host cannot use directly.
  std::vector<MemoryBlock> device_blocks();
  /// Whether the driver has been given back this much since the answer was last yes.
  bool has_freed(std::size_t bytes);

 private:
  void free_oldest() noexcept;

  RawDevice& raw_;
  std::size_t max_idle_bytes_;
  std::mutex mutex_;
  std::vector<MemoryBlock> idle_;  ///< Oldest first.
  std::map<polykern_buffer*, MemoryBlock> device_blocks_;
  std::size_t idle_bytes_ = 0;
  std::size_t used_bytes_ = 0;
  std::size_t peak_bytes_ = 0;
  std::size_t freed_bytes_ = 0;
};

}  // namespace polykern::core
