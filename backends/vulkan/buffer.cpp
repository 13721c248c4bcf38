#include "backends/vulkan/buffer.hpp"

#include <cstring>
#include <deque>

#include "backends/common/errors.hpp"
#include "host/bulk_memory.hpp"

namespace polykern::vulkan {
namespace {

std::uint64_t checked_bytes(ir::Element element, std::uint64_t count, const Limits& limits) {
  // Shaders see whole words.
  if (count > limits.buffer_bytes / 4 * 4 / size_of(element)) {
    backend::decline("a tensor of {} {} elements is beyond the device's {} bytes to a buffer", count, name_of(element),
                     limits.buffer_bytes);
  }
  return count * size_of(element);
}

}  // namespace

Buffer::Buffer(Queue& queue, const Limits& limits, ir::Element element, std::uint64_t count)
    : queue_(queue),
      chunk_bytes_(limits.staging_bytes),
      bytes_(checked_bytes(element, count, limits)),
      span_(queue.allocate(Heap::Side::device, bytes_)) {}

void Buffer::in_slices(const std::function<void(std::uint64_t, std::uint64_t)>& transfer) const {
  translating([&] {
    host::in_slices((bytes_ + chunk_bytes_ - 1) / chunk_bytes_, chunk_bytes_, [&](std::size_t first, std::size_t last) {
      transfer(first * chunk_bytes_, std::min(last * chunk_bytes_, bytes_));
    });
  });
}

// The queue's bound on batches in flight also bounds the chunks that exist at one time.
void Buffer::upload(const void* data) {
  in_slices([&](std::uint64_t begin, std::uint64_t end) {
    for (std::uint64_t offset = begin; offset < end; offset += chunk_bytes_) {
      const std::shared_ptr<MemorySpan> chunk = queue_.allocate(Heap::Side::host, chunk_at(offset));
      std::memcpy(chunk->mapped, static_cast<const std::byte*>(data) + offset, chunk_at(offset));
      queue_.copy(chunk, span_, {.dstOffset = offset, .size = chunk_at(offset)});
    }
  });
}

void Buffer::copy_from(backend::Buffer& other) {
  if (bytes_ > 0) translating([&] { queue_.copy(dynamic_cast<Buffer&>(other).span_, span_, {.size = bytes_}); });
}

void Buffer::download(void* data) {
  in_slices([&](std::uint64_t begin, std::uint64_t end) {
    std::deque<std::pair<std::shared_ptr<MemorySpan>, Ticket>> coming;
    std::uint64_t requested = begin;
    for (std::uint64_t offset = begin; offset < end; offset += chunk_bytes_) {
      // The device fills the next chunk while the host empties this one.
      for (; coming.size() < 2 && requested < end; requested += chunk_bytes_) {
        const std::shared_ptr<MemorySpan> chunk = queue_.allocate(Heap::Side::host, chunk_at(requested));
        coming.emplace_back(chunk, queue_.copy(span_, chunk, {.srcOffset = requested, .size = chunk_at(requested)}));
      }
      const auto& [chunk, ticket] = coming.front();
      queue_.wait(ticket);
      std::memcpy(static_cast<std::byte*>(data) + offset, chunk->mapped, chunk_at(offset));
      coming.pop_front();
    }
  });
}

}  // namespace polykern::vulkan
