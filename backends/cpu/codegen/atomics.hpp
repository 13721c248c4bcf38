// A step's atomics: the cheapest way that the pattern of the offsets allows, and without locks where the launch says
// that the input is the thread's own.
#pragma once

#include <map>
#include <vector>

#include "backends/cpu/codegen/atomic_queues.hpp"
#include "backends/cpu/codegen/values.hpp"
#include "ir/analysis/affine.hpp"

namespace polykern::cpu {

class Atomics {
 public:
  /// Only a kernel without atomics may lack `queues`.
  Atomics(Code& code, StepValues& values, AtomicQueues* queues);

  /// Defines the result, if there is one.
  void emit(const ir::Instruction& atomic);

 private:
  /// Stores that together fill the lanes' neighbouring cells of a few elements each, in the order of those elements.
  using Components = std::vector<const ir::Instruction*>;

  void find_components(const ir::Region& region, const ir::AffineForms& forms);

  Code& code_;
  StepValues& values_;
  AtomicQueues* queues_;
  std::vector<bool> used_;  ///< By value.
  /// The last of such stores makes them all. The others have an empty entry.
  std::map<const ir::Instruction*, Components> components_;
};

}  // namespace polykern::cpu
