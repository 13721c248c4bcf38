#include "backends/cpu/runtime/buffer.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <new>

#include "host/bulk_memory.hpp"

namespace polykern::cpu {
namespace {

std::size_t bytes_in(ir::Element element, std::uint64_t count) {
  if (count > PTRDIFF_MAX / ir::size_of(element)) throw std::bad_alloc();
  return count * ir::size_of(element);
}

/// A destructor of the program's may still make a call after its thread's own objects have been destroyed.
thread_local bool scratch_is_gone = false;

struct KeptScratch {
  ~KeptScratch() { scratch_is_gone = true; }

  Memory memory;
};

}  // namespace

Memory allocate_memory(std::size_t bytes) {
  // Large buffers would all start alike within a page. Their elements would then compete for the same sets of the
  // cache, and loads from one would wait for stores to another.
  static std::atomic<std::size_t> large_ones = 0;
  const bool large = bytes >= kHugePage;
  const std::size_t before = kPadding + (large ? ++large_ones % 4 * (1024 + kAlignment) : 0);
  const std::size_t total = before + bytes + kPadding;
  const std::align_val_t alignment{large ? kHugePage : kAlignment};
  auto* memory = static_cast<std::byte*>(::operator new(total, alignment));
  // Only advice: without huge pages the memory works all the same.
  if (large) madvise(memory, total, MADV_HUGEPAGE);
  return {memory + before, [=](std::byte* /*start*/) { ::operator delete(memory, alignment); }};
}

std::byte* scratch_for(std::size_t bytes, Memory& own) {
  if (bytes == 0) return nullptr;
  if (bytes > kHugePage || scratch_is_gone) return (own = allocate_memory(bytes)).get();
  thread_local KeptScratch kept;
  if (!kept.memory) kept.memory = allocate_memory(kHugePage);
  return kept.memory.get();
}

Buffer::Buffer(ir::Element element, std::uint64_t count)
    : bytes_(bytes_in(element, count)), memory_(allocate_memory(bytes_)) {}

Buffer::Buffer(ir::Element element, std::uint64_t count, void* borrowed)
    : bytes_(bytes_in(element, count)),
      memory_(static_cast<std::byte*>(borrowed), [](std::byte* /*start*/) {}),
      edges_(allocate_memory(2 * kEdge)) {
  const std::size_t edge = std::min(kEdge, bytes_);
  std::copy_n(memory_.get(), edge, edges_.get());
  std::copy_n(memory_.get() + bytes_ - edge, edge, edges_.get() + (2 * kEdge) - edge);
}

EdgeShifts Buffer::edge_shifts() const {
  if (!is_borrowed()) return {};
  const std::uint64_t shift =
      reinterpret_cast<std::uintptr_t>(edges_.get()) - reinterpret_cast<std::uintptr_t>(memory_.get());
  return {shift, shift + (2 * kEdge) - bytes_};
}

void Buffer::upload(const void* data) { host::copy_memory(memory_.get(), data, bytes_); }

void Buffer::download(void* data) { host::copy_memory(data, memory_.get(), bytes_); }

}  // namespace polykern::cpu
