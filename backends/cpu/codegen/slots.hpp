// A step's variables, local arrays and tables.
#pragma once

#include <vector>

#include "backends/cpu/codegen/values.hpp"

namespace polykern::cpu {

/// A slot that is linear is held once. Any other is held for each vector, an array as [element][lane].
class Slots {
 public:
  /// Emits the code that clears them.
  Slots(Code& code, const ir::Kernel& kernel, StepValues& values);

  Vectors load(const ir::Instruction& load);
  void store(const ir::Instruction& store);

 private:
  struct SlotMemory {
    llvm::Type* element = nullptr;  ///< A boolean is held in 32 bits.
    llvm::Type* row = nullptr;      ///< `element`, or a vector of it.
    Vectors addresses{};
  };

  SlotMemory allocate(const ir::Slot& slot, bool shared);
  /// The address of the row that an access with no index, or a uniform one, goes to, or a consecutive one starts at.
  llvm::Value* row_address(const ir::Instruction& access, unsigned vector);
  [[nodiscard]] bool has_varying_index(const ir::Instruction& access) const;
  /// Whether the lanes of a lane loop access neighbouring elements of their cell's array.
  [[nodiscard]] bool is_consecutive(const ir::Instruction& access) const;
  llvm::Value* interleaved(llvm::Value* indices);

  Code& code_;
  const ir::Kernel& kernel_;
  StepValues& values_;
  std::vector<SlotMemory> storage_;
};

}  // namespace polykern::cpu
