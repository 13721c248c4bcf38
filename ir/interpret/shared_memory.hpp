// The shared slots of one group, as the interpreter holds them. It notices what would be undefined on a device.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "ir/kernel.hpp"

namespace polykern::ir {

/// An access throws `InvalidKernel` if it is out of range, if it loads what was never stored, or if it races: since the
/// last barrier another invocation has used the same element, and one of the two changes it, unless both
/// do so with atomics.
class SharedMemory {
 public:
  explicit SharedMemory(const Kernel& kernel) {
    for (const Slot& slot : kernel.slots) slots_.emplace_back(slot.shared ? slot.length : 0);
  }

  std::uint64_t load(std::uint32_t slot, std::int64_t index, std::uint32_t invocation) {
    Entry& element = entry(slot, index);
    share(element, element.loaded, element.contended, invocation);
    return element.bits;
  }

  /// The element's bits, for an atomic to change.
  std::uint64_t& contend(std::uint32_t slot, std::int64_t index, std::uint32_t invocation) {
    Entry& element = entry(slot, index);
    share(element, element.contended, element.loaded, invocation);
    return element.bits;
  }

  void store(std::uint32_t slot, std::int64_t index, std::uint32_t invocation, std::uint64_t bits) {
    Entry& element = entry(slot, index);
    for (const Use use : {element.stored, element.loaded, element.contended}) {
      if (by_another(use, invocation)) throw InvalidKernel(kRace);
    }
    element.bits = bits;
    element.stored = {epoch_, invocation};
  }

  void barrier() { ++epoch_; }

 private:
  static constexpr const char* kRace = "invalid IR: two invocations race for shared memory";
  static constexpr std::uint32_t kSeveral = UINT32_MAX;

  struct Use {
    std::uint64_t epoch = 0;  ///< 0 for never.
    std::uint32_t invocation = 0;
  };
  struct Entry {
    std::uint64_t bits = 0;
    Use stored{};
    Use loaded{};
    Use contended{};
  };

  Entry& entry(std::uint32_t slot, std::int64_t index) {
    if (index < 0 || std::cmp_greater_equal(index, slots_[slot].size()))
      throw InvalidKernel("invalid IR: an index of shared memory is out of range");
    return slots_[slot][static_cast<std::size_t>(index)];
  }

  /// Notes a kind of use that several invocations may make at once, so long as none makes the `other` kind.
  void share(const Entry& element, Use& use, Use other, std::uint32_t invocation) const {
    if (element.stored.epoch == 0) throw InvalidKernel("invalid IR: shared memory is loaded before it is stored to");
    if (by_another(element.stored, invocation) || by_another(other, invocation)) throw InvalidKernel(kRace);
    use = {epoch_, by_another(use, invocation) ? kSeveral : invocation};
  }

  [[nodiscard]] bool by_another(Use use, std::uint32_t invocation) const {
    return use.epoch == epoch_ && use.invocation != invocation;
  }

  std::vector<std::vector<Entry>> slots_;
  std::uint64_t epoch_ = 1;  ///< Counts barriers.
};

}  // namespace polykern::ir
