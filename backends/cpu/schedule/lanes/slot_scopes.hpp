// Where in a kernel's nest of regions each slot holds a value that matters.
#pragma once

#include <unordered_map>
#include <vector>

#include "ir/kernel.hpp"

namespace polykern::cpu {

/// A slot's scope is the innermost region that holds all its accesses, if the first of them is a store of that region's
/// own to a variable. Otherwise it is the body. Holds pointers into the kernel, which must outlive it.
struct SlotScopes {
  /// A branch or loop that is inside a slot's scope and around a store to it.
  struct Enclosure {
    const ir::Instruction* control = nullptr;
    bool loaded_later = false;  ///< A cell that skips or leaves the store's region of `control` may yet load the slot.
  };

  explicit SlotScopes(const ir::Kernel& kernel);

  std::vector<bool> stored_first;  ///< Whether each slot's first value can never be seen.
  std::unordered_map<const ir::Instruction*, std::vector<Enclosure>> around_stores;  ///< Outermost first.
};

}  // namespace polykern::cpu
