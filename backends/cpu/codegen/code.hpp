// LLVM's builder, standing in the one function of a program, with the idioms that all parts of the generator use.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <cstdint>
#include <string>

#include "backends/cpu/codegen/entry.hpp"
#include "backends/cpu/schedule/instruction_set.hpp"
#include "ir/kernel.hpp"

namespace polykern::cpu {

/// Those of `Entry`.
enum class Parameter : std::uint8_t { arguments, scratch, x_begin, x_end, y_begin, y_end, z };

/// One LLVM value for each vector of a step.
using Vectors = llvm::SmallVector<llvm::Value*, 4>;

class Code : public llvm::IRBuilder<> {
 public:
  Code(llvm::Module& module, const InstructionSet& isa, const std::string& name);

  [[nodiscard]] const InstructionSet& isa() const { return isa_; }
  /// Whether the routine changes memory that it also fetches from, so that LLVM must keep its loads in their place.
  [[nodiscard]] bool changes_fetched() const { return changes_fetched_; }
  void set_changes_fetched(bool changes) { changes_fetched_ = changes; }
  llvm::Value* parameter(Parameter which) { return function_->getArg(static_cast<unsigned>(which)); }
  /// The word at a place that `ArgumentLayout` gives.
  llvm::Value* argument(std::size_t place, llvm::Type* type);
  /// A word, which the routine does not change, of the list whose address is at `place`.
  llvm::Value* listed_argument(std::size_t place, std::size_t index);
  llvm::Value* input_address(std::size_t input) { return argument(ArgumentLayout::input_address(input), getPtrTy()); }
  /// An i32 that is a constant if the bounds fix it, and otherwise the argument at `place`.
  llvm::Value* size(ir::Bounds bounds, std::size_t place);

  llvm::Type* type_of(ir::Type type);
  llvm::Type* type_of(ir::Element element);
  llvm::Type* vector_of(llvm::Type* element) const { return llvm::FixedVectorType::get(element, isa_.lanes()); }
  static unsigned bytes_of(llvm::Type* type) { return type->getScalarSizeInBits() / 8; }
  llvm::Constant* constant(ir::Constant value);
  /// A number of the same type as `like`, which may be a vector. An integer wraps around if it does not fit.
  static llvm::Constant* integer(llvm::Value* like, std::int64_t value);
  static llvm::Constant* real(llvm::Value* like, double value) { return llvm::ConstantFP::get(like->getType(), value); }
  static llvm::Constant* zero(llvm::Type* type) { return llvm::Constant::getNullValue(type); }

  llvm::Value* splat(llvm::Value* scalar) { return CreateVectorSplat(isa_.lanes(), scalar); }
  /// The vector that starts at `first` and rises by `stride` in each lane.
  llvm::Value* ramp(llvm::Value* first, std::int64_t stride);
  /// Without mask registers a boolean is held as 32 equal bits, as comparisons give it: LLVM would pack a vector of
  /// single bits at the end of each block, and unpack it at the start of the next. One in that form stays as it is.
  llvm::Value* as_mask(llvm::Value* condition);
  /// Whether a boolean, or any lane of one, is true.
  llvm::Value* any(llvm::Value* condition);
  /// A boolean or a vector of them as an integer with a bit for each.
  llvm::Value* bits_of(llvm::Value* condition);

  /// A variable that holds `initial` from here on.
  llvm::AllocaInst* variable(llvm::Value* initial);
  llvm::Value* load(llvm::AllocaInst* variable) { return CreateLoad(variable->getAllocatedType(), variable); }
  /// Aligned memory for the rest of the function: on the stack while that stays small, and then in scratch.
  llvm::Value* storage(std::size_t bytes);
  [[nodiscard]] std::size_t scratch_bytes() const { return scratch_bytes_; }
  /// A constant in memory. With a name, the host can look it up.
  llvm::Value* global(llvm::Constant* contents, const std::string& name = {});
  llvm::CallInst* call(const std::string& name, llvm::Type* result, llvm::ArrayRef<llvm::Value*> operands);

  llvm::BasicBlock* new_block() { return llvm::BasicBlock::Create(Context, "", function_); }
  /// Goes on in `block`, with a jump to it unless the current block has ended.
  void fall_into(llvm::BasicBlock* block);
  /// Goes on in a new block if the condition holds, and otherwise jumps.
  void require(llvm::Value* condition, llvm::BasicBlock* otherwise);
  /// As `require`, for a condition that nearly always holds.
  void expect(llvm::Value* condition, llvm::BasicBlock* otherwise);
  /// Says which way the test that ends a block is to be made cheap.
  void weigh(llvm::BasicBlock* block, bool usually_holds);
  /// `usual()` where the condition holds, and otherwise `rare()`.
  llvm::Value* choose(llvm::Value* condition, llvm::function_ref<llvm::Value*()> usual,
                      llvm::function_ref<llvm::Value*()> rare);
  /// Emits only one arm if the condition is a constant.
  void branch(llvm::Value* condition, llvm::function_ref<void()> then, llvm::function_ref<void()> otherwise);
  /// A loop from `begin` up to `end`, which is greater.
  void repeat(llvm::Value* begin, llvm::Value* end, llvm::function_ref<void(llvm::Value*)> body, std::int64_t step = 1);

 private:
  llvm::AllocaInst* allocate(llvm::Type* type);

  const InstructionSet& isa_;
  llvm::Function* function_;
  bool changes_fetched_ = false;
  std::size_t stack_bytes_ = 0;
  std::size_t scratch_bytes_ = 0;
};

}  // namespace polykern::cpu
