// What one atomic does to elements in memory, with a lock or without.
#pragma once

#include "backends/cpu/codegen/memory.hpp"

namespace polykern::cpu {

/// Whether the launch says that no other thread uses the elements that this one changes.
llvm::Value* is_exclusive(Code& code, std::uint32_t input);

inline llvm::Value* entry_of(Code& code, const ArrayPointer& array, llvm::Value* index) {
  return code.CreateGEP(array.element, array.address, index);
}

/// A loop over the bits of an integer that are set. `body` gets the number of each as an i64.
void for_each_lane(Code& code, llvm::Value* bits, llvm::function_ref<void(llvm::Value*)> body);

/// Its arguments and results have the element's own type, and the results are what the elements were.
class ElementUpdate {
 public:
  ElementUpdate(Code& code, ir::Atomic what, ir::Element element);

  /// What elements hold afterwards, for scalars or vectors.
  llvm::Value* after(llvm::Value* old, const Vectors& arguments);
  /// For an element, or a vector of them side by side, that no other thread uses.
  llvm::Value* plain(llvm::Value* address, const Vectors& arguments);
  llvm::Value* locked(llvm::Value* address, const Vectors& arguments);
  /// Whichever of those two the launch allows for this input.
  llvm::Value* at(std::uint32_t input, llvm::Value* address, const Vectors& arguments);

 private:
  llvm::Value* compare_exchange(llvm::Value* address, llvm::Value* expected, llvm::Value* wanted);
  [[nodiscard]] llvm::AtomicRMWInst::BinOp integer_operation() const;

  Code& code_;
  ir::Atomic what_;
  ir::Element element_;
  llvm::Type* type_;
  llvm::Type* bits_;
  llvm::Align alignment_;
};

}  // namespace polykern::cpu
