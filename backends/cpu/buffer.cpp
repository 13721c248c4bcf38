#include "backends/cpu/buffer.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "backends/cpu/entry.hpp"

namespace polykern::cpu {
namespace {

constexpr std::size_t kHugePage = std::size_t{2} << 20U;

std::size_t bytes_in(ir::Element element, std::uint64_t count) {
  if (count > PTRDIFF_MAX / ir::size_of(element)) throw std::bad_alloc();
  return count * ir::size_of(element);
}

}  // namespace

Memory allocate_memory(std::size_t bytes) {
  const std::align_val_t alignment{bytes < kHugePage ? kAlignment : kHugePage};
  void* memory = ::operator new(std::max(bytes, kAlignment), alignment);
  // Only advice: without huge pages the memory works all the same.
  if (bytes >= kHugePage) madvise(memory, bytes, MADV_HUGEPAGE);
  return {static_cast<std::byte*>(memory), [alignment](std::byte* done) { ::operator delete(done, alignment); }};
}

Buffer::Buffer(ir::Element element, std::uint64_t count)
    : bytes_(bytes_in(element, count)), memory_(allocate_memory(bytes_)) {}

void Buffer::upload(const void* data) { std::copy_n(static_cast<const std::byte*>(data), bytes_, memory_.get()); }

void Buffer::download(void* data) { std::copy_n(memory_.get(), bytes_, static_cast<std::byte*>(data)); }

}  // namespace polykern::cpu
