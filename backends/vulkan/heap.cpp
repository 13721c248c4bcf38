#include "backends/vulkan/heap.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "backends/common/errors.hpp"

namespace polykern::vulkan {
namespace {

constexpr std::uint64_t kBlockBytes = 32 << 20;
/// A whole cache line, so that the rows of 32 cells that a group reads do not straddle two.
constexpr std::uint64_t kLeastAlignment = 128;

std::uint64_t round_up(std::uint64_t value, std::uint64_t unit) { return (value + unit - 1) / unit * unit; }

}  // namespace

struct Heap::Lease : MemorySpan {
  Lease(Heap& owner, std::uint64_t bytes) : heap(owner), reserved(round_up(bytes, owner.alignment_)) {
    place.range = bytes;
  }
  ~Lease() {
    if (block != nullptr) heap.give_back(*this);
  }

  Heap& heap;
  std::uint64_t reserved;
  Block* block = nullptr;
};

Heap::Heap(const Context& context, Side side)
    : context_(context),
      side_(side),
      alignment_(std::max(context.physical.getProperties().limits.minStorageBufferOffsetAlignment, kLeastAlignment)),
      budget_(side == Side::device ? context.limits.memory_bytes : UINT64_MAX),
      block_bytes_(std::min(kBlockBytes, budget_ / 16)) {}

std::shared_ptr<MemorySpan> Heap::allocate(std::uint64_t bytes) {
  auto lease = std::make_shared<Lease>(*this, round_up(std::max<std::uint64_t>(bytes, 1), 4));
  const std::scoped_lock lock(mutex_);
  for (Block& block : blocks_) {
    if (take(block, *lease)) return lease;
  }
  blocks_.remove_if([](const Block& block) { return block.unused(); });
  // A large buffer has a block to itself, so that no small one keeps its memory from the driver.
  const std::uint64_t size = lease->reserved > block_bytes_ / 2 ? lease->reserved : block_bytes_;
  return add_block(size) && take(blocks_.back(), *lease) ? lease : nullptr;
}

std::uint32_t Heap::memory_type(std::uint32_t allowed) const {
  using Flag = vk::MemoryPropertyFlagBits;
  const vk::MemoryPropertyFlags coherent = Flag::eHostVisible | Flag::eHostCoherent;
  // The processor reads uncached memory many times more slowly.
  const std::vector<vk::MemoryPropertyFlags> choices = side_ == Side::host
                                                           ? std::vector{coherent | Flag::eHostCached, coherent}
                                                           : std::vector<vk::MemoryPropertyFlags>{Flag::eDeviceLocal};
  const vk::PhysicalDeviceMemoryProperties memory = context_.physical.getMemoryProperties();
  for (const vk::MemoryPropertyFlags wanted : choices) {
    for (std::uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
      if (((allowed >> type) & 1U) != 0 && (memory.memoryTypes[type].propertyFlags & wanted) == wanted) return type;
    }
  }
  backend::decline("the device has no memory for storage buffers");
}

bool Heap::add_block(std::uint64_t bytes) {
  std::uint64_t total = bytes;
  for (const Block& block : blocks_) total += block.size;
  if (total > budget_) return false;

  using Usage = vk::BufferUsageFlagBits;
  try {
    vk::raii::Buffer buffer(
        context_.device, {.size = bytes, .usage = Usage::eStorageBuffer | Usage::eTransferSrc | Usage::eTransferDst});
    const vk::MemoryRequirements needs = buffer.getMemoryRequirements();
    vk::raii::DeviceMemory memory(context_.device,
                                  {.allocationSize = needs.size, .memoryTypeIndex = memory_type(needs.memoryTypeBits)});
    buffer.bindMemory(*memory, 0);
    auto* const mapped = side_ == Side::host ? static_cast<std::byte*>(memory.mapMemory(0, VK_WHOLE_SIZE)) : nullptr;
    blocks_.push_back({std::move(memory), std::move(buffer), bytes, mapped, {{0, bytes}}});
    return true;
  } catch (const vk::OutOfDeviceMemoryError&) {
    return false;
  }
}

bool Heap::take(Block& block, Lease& lease) {
  const auto gap = std::ranges::find_if(block.gaps, [&](const auto& free) { return free.second >= lease.reserved; });
  if (gap == block.gaps.end()) return false;
  const auto [offset, size] = *gap;
  if (size > lease.reserved) block.gaps.emplace(offset + lease.reserved, size - lease.reserved);
  block.gaps.erase(gap);
  lease.block = &block;
  lease.place.buffer = *block.buffer;
  lease.place.offset = offset;
  if (block.mapped != nullptr) lease.mapped = block.mapped + offset;
  return true;
}

void Heap::give_back(const Lease& lease) {
  const std::scoped_lock lock(mutex_);
  auto& gaps = lease.block->gaps;
  const auto join_next = [&](auto gap) {
    const auto next = std::next(gap);
    if (next == gaps.end() || gap->first + gap->second != next->first) return;
    gap->second += next->second;
    gaps.erase(next);
  };
  const auto gap = gaps.emplace(lease.place.offset, lease.reserved).first;
  join_next(gap);
  if (gap != gaps.begin()) join_next(std::prev(gap));

  // One empty block of the usual size stays, so that a steady loop does not go to the driver.
  bool kept = false;
  blocks_.remove_if(
      [&](const Block& block) { return block.unused() && (block.size != block_bytes_ || std::exchange(kept, true)); });
}

}  // namespace polykern::vulkan
