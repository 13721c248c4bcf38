// How a kernel uses each input that its atomics name.
//
//   atomic add in0, (read in2[%x]), 1            accumulated, since no cell looks at what in0 holds
//   %0 = atomic load in1, %y, %x
//   atomic store in1, %y, %x, (add %0, 1)        plain, and owned
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/kernel.hpp"

namespace polykern::ir {

struct ChangedInput {
  std::uint32_t input = 0;
  std::vector<const Instruction*> atomics{};  ///< In program order.
  /// They all combine an element with a value, none has its result used, and no element gets two kinds from one cell.
  /// So values may be combined with each other first. A float sum counts only if the kernel is `relaxed`.
  bool accumulates = false;
  std::optional<Atomic> accumulation{};  ///< If they accumulate, and are all of this kind.
  bool plain = false;                    ///< They only load and store.
  bool owned = false;                    ///< No two cells name one element.
};

/// In the order of the inputs. The pointers are into `kernel`.
std::vector<ChangedInput> changes_of(const Kernel& kernel);

/// Whether an instruction, or one nested in it, may change an input.
bool holds_changes(const Instruction& instruction);

}  // namespace polykern::ir
