#include "ir/interpret/shared_memory.hpp"

#include <utility>

namespace polykern::ir {
namespace {

constexpr const char* kRace = "invalid IR: two invocations race for shared memory";

}  // namespace

SharedMemory::SharedMemory(const Kernel& kernel) {
  for (const Slot& slot : kernel.slots) slots_.emplace_back(slot.shared ? slot.length : 0);
}

std::uint64_t SharedMemory::load(std::uint32_t slot, std::int64_t index, std::uint32_t invocation) {
  Entry& element = entry(slot, index);
  if (element.stored.epoch == 0) throw InvalidKernel("invalid IR: shared memory is loaded before it is stored to");
  if (by_another(element.stored, invocation)) throw InvalidKernel(kRace);
  element.loaded = {epoch_, by_another(element.loaded, invocation) ? kSeveral : invocation};
  return element.bits;
}

void SharedMemory::store(std::uint32_t slot, std::int64_t index, std::uint32_t invocation, std::uint64_t bits) {
  Entry& element = entry(slot, index);
  if (by_another(element.stored, invocation) || by_another(element.loaded, invocation)) throw InvalidKernel(kRace);
  element.bits = bits;
  element.stored = {epoch_, invocation};
}

SharedMemory::Entry& SharedMemory::entry(std::uint32_t slot, std::int64_t index) {
  if (index < 0 || std::cmp_greater_equal(index, slots_[slot].size())) {
    throw InvalidKernel("invalid IR: an index of shared memory is out of range");
  }
  return slots_[slot][static_cast<std::size_t>(index)];
}

bool SharedMemory::by_another(Use use, std::uint32_t invocation) const {
  return use.epoch == epoch_ && use.invocation != invocation;
}

}  // namespace polykern::ir
