#include "backends/cpu/codegen/values.hpp"

namespace polykern::cpu {

Mask::Mask(Code& code, const Vectors& conditions) : code_(&code) {
  for (llvm::Value* condition : conditions) vectors_.push_back(code.as_mask(condition));
}

Mask Mask::operator~() const {
  Mask result = *this;
  for (llvm::Value*& vector : result.vectors_) vector = code_->CreateNot(vector);
  return result;
}

llvm::Value* Mask::any() const { return code_->any(code_->CreateIsNeg(code_->CreateOr(vectors_))); }

Mask Mask::combined(llvm::Instruction::BinaryOps operation, const Mask& other) const {
  Mask result = *this;
  for (auto [mine, theirs] : llvm::zip(result.vectors_, other.vectors_))
    mine = code_->CreateBinOp(operation, mine, theirs);
  return result;
}

MaskVariable::MaskVariable(const Mask& initial) : code_(initial.code_) {
  for (llvm::Value* vector : initial.vectors_) vectors_.push_back(code_->variable(vector));
}

Mask MaskVariable::get() const {
  Mask mask(*code_, {});
  for (llvm::AllocaInst* vector : vectors_) mask.vectors_.push_back(code_->load(vector));
  return mask;
}

void MaskVariable::set(const Mask& mask) {
  for (auto [variable, vector] : llvm::zip(vectors_, mask.vectors_)) code_->CreateStore(vector, variable);
}

StepValues::StepValues(Code& code, const ir::Kernel& kernel, const Lanes& lanes, unsigned vectors, llvm::Value* count)
    : code_(code),
      lanes_(lanes),
      vectors_(vectors),
      held_(kernel.value_count),
      running_(count == nullptr ? everywhere(true)
                                : Mask(code, {code.CreateICmpSLT(code.ramp(code.getInt32(0), 1), code.splat(count))})),
      whole_(count == nullptr) {}

Vectors StepValues::each(llvm::function_ref<llvm::Value*(unsigned)> make) const {
  Vectors made;
  for (unsigned vector = 0; vector < vectors_; ++vector) made.push_back(make(vector));
  return made;
}

void StepValues::define(ir::Value value, Vectors held) {
  if (value.type == ir::Type::boolean && !lanes_.of(value).linear()) {
    for (llvm::Value*& vector : held) vector = code_.as_mask(vector);
  }
  held_[value.id] = std::move(held);
}

llvm::Value* StepValues::lane(ir::Value value, unsigned index) const {
  const LanePattern pattern = lanes_.of(value);
  const unsigned width = code_.isa().lanes();
  if (!pattern.linear()) return code_.CreateExtractElement(vector(value, index / width), index % width);
  llvm::Value* first = held(value).front();
  return pattern.stride == 0 || index == 0 ? first
                                           : code_.CreateAdd(first, Code::integer(first, index * pattern.stride));
}

llvm::Value* StepValues::vector(ir::Value value, unsigned index) const {
  if (value.type == ir::Type::boolean) return code_.CreateIsNeg(mask(value, index));
  const LanePattern pattern = lanes_.of(value);
  if (!pattern.linear()) return held(value)[index];
  llvm::Value* first = code_.ramp(lane(value), pattern.stride);
  const std::int64_t distance = pattern.stride * index * code_.isa().lanes();
  return distance == 0 ? first : code_.CreateAdd(first, Code::integer(first, distance));
}

llvm::Value* StepValues::mask(ir::Value condition, unsigned index) const {
  return lanes_.of(condition).linear() ? code_.splat(code_.as_mask(lane(condition))) : held(condition)[index];
}

Mask StepValues::where(ir::Value condition) const {
  return {code_, each([&](unsigned index) { return mask(condition, index); })};
}

Mask StepValues::everywhere(bool on) const { return {code_, Vectors(vectors_, code_.splat(code_.getInt1(on)))}; }

llvm::Value* StepValues::running_in(unsigned vector) const {
  return all_running() ? code_.splat(code_.getTrue()) : running_.get().condition(vector);
}

}  // namespace polykern::cpu
