// The atomics on an input that only accumulates may run at any time. So steps only queue their lanes' offsets and
// values, and a scalar loop empties the queue now and then. A lane that is taken out of a vector just computed would
// wait for it, which halves the speed of a histogram.
#pragma once

#include <map>

#include "backends/cpu/codegen/memory.hpp"

namespace polykern::cpu {

class AtomicQueues {
 public:
  /// At the start of a routine, whose steps run this flattened kernel or a special case of it.
  AtomicQueues(Code& code, const ir::Kernel& kernel);

  [[nodiscard]] bool has(std::uint32_t input) const { return queues_.contains(input); }
  /// The lanes of one step. `wanted` is an integer with a bit for each, and `all` says whether all are set.
  void add(std::uint32_t input, const Vectors& offsets, const Vectors& values, llvm::Value* wanted, llvm::Value* all);
  /// Before the routine returns.
  void finish();

 private:
  struct Queue {
    ir::Atomic what{};
    ir::Element element{};
    llvm::AllocaInst* length = nullptr;
    ArrayPointer offsets{};
    ArrayPointer values{};
    llvm::Value* constant = nullptr;  ///< If all the values are this one, there is no array of them.
  };

  void empty(std::uint32_t input, std::int32_t from_length);

  Code& code_;
  std::map<std::uint32_t, Queue> queues_;
};

}  // namespace polykern::cpu
