#include "core/device/pool.hpp"

#include <algorithm>

namespace polykern::core {

Pool::Pool(RawDevice& raw, std::size_t max_idle_bytes) : raw_(raw), max_idle_bytes_(max_idle_bytes) {
  idle_.reserve(kMaxIdleBlocks + 1);  // So that giving back cannot fail.
}

Pool::~Pool() {
  // Freeing takes a `ForkGuard`, which must never come after the mutex.
  while (!idle_.empty()) free_oldest();
}

MemoryBlock Pool::take(DType dtype, std::size_t count) {
  const std::scoped_lock lock(mutex_);
  MemoryBlock block{.dtype = dtype, .count = count};
  const std::size_t bytes = block.bytes();
  const std::size_t peak = std::max(peak_bytes_, used_bytes_ + bytes);
  // The newest is the likeliest to be in a cache.
  const auto found = std::ranges::find_if(idle_.rbegin(), idle_.rend(), [&](const MemoryBlock& idle) {
    return idle.count == count && idle.dtype == dtype;
  });
  if (found != idle_.rend()) {
    block = *found;
    idle_.erase(std::next(found).base());
    idle_bytes_ -= bytes;
  } else {
    while (used_bytes_ + bytes + idle_bytes_ > peak + kSlackBytes) free_oldest();
    block.buffer = raw_.allocate(dtype, count);
    block.address = raw_.host_address(block.buffer);
    if (block.address == nullptr) device_blocks_.emplace(block.buffer, block);
  }
  used_bytes_ += bytes;
  peak_bytes_ = peak;
  return block;
}

void Pool::give_back(const MemoryBlock& block) noexcept {
  const std::size_t bytes = block.bytes();
  const std::scoped_lock lock(mutex_);
  used_bytes_ -= bytes;
  idle_bytes_ += bytes;
  idle_.push_back(block);
  while (idle_.size() > kMaxIdleBlocks || idle_bytes_ > max_idle_bytes_) free_oldest();
}

bool Pool::clear() noexcept {
  const std::scoped_lock lock(mutex_);
  const bool any = !idle_.empty();
  while (!idle_.empty()) free_oldest();
  return any;
}

std::vector<MemoryBlock> Pool::device_blocks() {
  const std::scoped_lock lock(mutex_);
  std::vector<MemoryBlock> blocks;
  blocks.reserve(device_blocks_.size());
  for (const auto& [buffer, block] : device_blocks_) blocks.push_back(block);
  return blocks;
}

bool Pool::has_freed(std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  if (freed_bytes_ < bytes) return false;
  freed_bytes_ = 0;
  return true;
}

void Pool::free_oldest() noexcept {
  device_blocks_.erase(idle_.front().buffer);
  raw_.free(idle_.front().buffer);
  idle_bytes_ -= idle_.front().bytes();
  freed_bytes_ += idle_.front().bytes();
  idle_.erase(idle_.begin());
}

}  // namespace polykern::core
