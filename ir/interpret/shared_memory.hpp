// The shared slots of one group, as the interpreter holds them. It notices what would be undefined on a device.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/kernel.hpp"

namespace polykern::ir {

/// An access throws `InvalidKernel` if it is out of range, if it loads what was never stored, or if it races: since the
/// last barrier another invocation has used the same element, and one of the two stores to it.
class SharedMemory {
 public:
  explicit SharedMemory(const Kernel& kernel);

  std::uint64_t load(std::uint32_t slot, std::int64_t index, std::uint32_t invocation);
  void store(std::uint32_t slot, std::int64_t index, std::uint32_t invocation, std::uint64_t bits);
  void barrier() { ++epoch_; }

 private:
  static constexpr std::uint32_t kSeveral = UINT32_MAX;

  struct Use {
    std::uint64_t epoch = 0;  ///< 0 for never.
    std::uint32_t invocation = 0;
  };
  struct Entry {
    std::uint64_t bits = 0;
    Use stored{};
    Use loaded{};
  };

  Entry& entry(std::uint32_t slot, std::int64_t index);
  [[nodiscard]] bool by_another(Use use, std::uint32_t invocation) const;

  std::vector<std::vector<Entry>> slots_;
  std::uint64_t epoch_ = 1;  ///< Counts barriers.
};

}  // namespace polykern::ir
