#include "backends/cpu/codegen/code.hpp"

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

namespace polykern::cpu {
namespace {

/// A launch may run on its caller's stack, whose size is unknown.
constexpr std::size_t kMaxStackBytes = 16 << 10;

}  // namespace

Code::Code(llvm::Module& module, const InstructionSet& isa, const std::string& name)
    : IRBuilder(module.getContext()),
      isa_(isa),
      function_(llvm::Function::Create(
          llvm::FunctionType::get(
              getInt32Ty(),
              {getPtrTy(), getPtrTy(), getInt32Ty(), getInt32Ty(), getInt32Ty(), getInt32Ty(), getInt32Ty()}, false),
          llvm::Function::ExternalLinkage, name, module)) {
  function_->setDoesNotThrow();
  function_->addFnAttr("tune-cpu", host_processor());
  // Without these, LLVM may split a 512-bit vector in two, and would then pass it to SLEEF in the wrong registers.
  function_->addFnAttr("min-legal-vector-width", std::to_string(isa.vector_bytes * 8));
  function_->addFnAttr("prefer-vector-width", std::to_string(isa.vector_bytes * 8));
  function_->addParamAttr(static_cast<unsigned>(Parameter::scratch), llvm::Attribute::NoAlias);
  // The first block collects what is allocated and loaded once.
  SetInsertPoint(new_block());
  fall_into(new_block());
}

llvm::Value* Code::argument(std::size_t place, llvm::Type* type) {
  const InsertPointGuard guard(*this);
  SetInsertPoint(function_->getEntryBlock().getTerminator());
  llvm::Value* address = CreateConstGEP1_64(getInt64Ty(), parameter(Parameter::arguments), place);
  if (type->isPointerTy()) return CreateLoad(type, address);
  return CreateBitCast(CreateTrunc(CreateLoad(getInt64Ty(), address), getIntNTy(type->getScalarSizeInBits())), type);
}

llvm::Value* Code::listed_argument(std::size_t place, std::size_t index) {
  llvm::Value* list = argument(place, getPtrTy());
  const InsertPointGuard guard(*this);
  SetInsertPoint(function_->getEntryBlock().getTerminator());
  return CreateLoad(getInt64Ty(), CreateConstGEP1_64(getInt64Ty(), list, index));
}

llvm::Value* Code::size(ir::Bounds bounds, std::size_t place) {
  return bounds.fixed() ? getInt32(static_cast<std::uint32_t>(bounds.low)) : argument(place, getInt32Ty());
}

llvm::Type* Code::type_of(ir::Type type) {
  switch (type) {
    case ir::Type::boolean: return getInt1Ty();
    case ir::Type::i64:
    case ir::Type::u64: return getInt64Ty();
    case ir::Type::f32: return getFloatTy();
    case ir::Type::f64: return getDoubleTy();
    default: return getInt32Ty();
  }
}

llvm::Type* Code::type_of(ir::Element element) {
  const auto bytes = static_cast<unsigned>(ir::size_of(element));
  return bytes < 4 ? getIntNTy(bytes * 8) : type_of(ir::value_type(element));
}

llvm::Constant* Code::constant(ir::Constant value) {
  llvm::Type* type = type_of(value.type);
  return llvm::ConstantExpr::getBitCast(getIntN(type->getScalarSizeInBits(), value.bits), type);
}

llvm::Constant* Code::integer(llvm::Value* like, std::int64_t value) {
  // LLVM's releases differ on whether a number that does not fit is cut, or is an error.
  const llvm::APInt wide(64, static_cast<std::uint64_t>(value));
  return llvm::ConstantInt::get(like->getType(), wide.trunc(like->getType()->getScalarSizeInBits()));
}

llvm::Value* Code::ramp(llvm::Value* first, std::int64_t stride) {
  if (stride == 0) return splat(first);
  llvm::SmallVector<llvm::Constant*, 16> steps;
  for (unsigned lane = 0; lane < isa_.lanes(); ++lane) steps.push_back(integer(first, lane * stride));
  return CreateAdd(splat(first), llvm::ConstantVector::get(steps));
}

llvm::Value* Code::as_mask(llvm::Value* condition) {
  return isa_.mask_registers ? condition : CreateSExt(condition, condition->getType()->getWithNewBitWidth(32));
}

llvm::Value* Code::bits_of(llvm::Value* condition) {
  return CreateBitCast(condition, getIntNTy(condition->getType()->isVectorTy() ? isa_.lanes() : 1));
}

llvm::Value* Code::any(llvm::Value* condition) { return CreateIsNotNull(bits_of(condition)); }

llvm::AllocaInst* Code::allocate(llvm::Type* type) {
  const InsertPointGuard guard(*this);
  SetInsertPoint(function_->getEntryBlock().getTerminator());
  return CreateAlloca(type);
}

llvm::AllocaInst* Code::variable(llvm::Value* initial) {
  llvm::AllocaInst* address = allocate(initial->getType());
  CreateStore(initial, address);
  return address;
}

llvm::Value* Code::storage(std::size_t bytes) {
  const std::size_t rounded = llvm::alignTo(bytes, kAlignment);
  if (stack_bytes_ + rounded <= kMaxStackBytes) {
    stack_bytes_ += rounded;
    llvm::AllocaInst* address = allocate(llvm::ArrayType::get(getInt8Ty(), bytes));
    address->setAlignment(llvm::Align(kAlignment));
    return address;
  }
  scratch_bytes_ += rounded;
  return CreateConstGEP1_64(getInt8Ty(), parameter(Parameter::scratch), scratch_bytes_ - rounded);
}

llvm::Value* Code::global(llvm::Constant* contents, const std::string& name) {
  llvm::Module& module = *function_->getParent();
  auto* variable = llvm::cast<llvm::GlobalVariable>(module.getOrInsertGlobal(
      !name.empty() ? name : "table" + std::to_string(module.global_size()), contents->getType()));
  variable->setInitializer(contents);
  variable->setConstant(true);
  if (name.empty()) variable->setLinkage(llvm::GlobalValue::PrivateLinkage);
  return variable;
}

llvm::CallInst* Code::call(const std::string& name, llvm::Type* result, llvm::ArrayRef<llvm::Value*> operands) {
  llvm::SmallVector<llvm::Type*> types;
  for (const llvm::Value* operand : operands) types.push_back(operand->getType());
  llvm::CallInst* made = CreateCall(
      function_->getParent()->getOrInsertFunction(name, llvm::FunctionType::get(result, types, false)), operands);
  made->setDoesNotThrow();
  made->addFnAttr(llvm::Attribute::WillReturn);
  return made;
}

void Code::fall_into(llvm::BasicBlock* block) {
  if (GetInsertBlock()->getTerminator() == nullptr) CreateBr(block);
  SetInsertPoint(block);
}

void Code::require(llvm::Value* condition, llvm::BasicBlock* otherwise) {
  llvm::BasicBlock* next = new_block();
  CreateCondBr(condition, next, otherwise);
  SetInsertPoint(next);
}

void Code::expect(llvm::Value* condition, llvm::BasicBlock* otherwise) {
  llvm::BasicBlock* before = GetInsertBlock();
  require(condition, otherwise);
  weigh(before, true);
}

void Code::weigh(llvm::BasicBlock* block, bool usually_holds) {
  llvm::MDBuilder weights(Context);
  block->getTerminator()->setMetadata(llvm::LLVMContext::MD_prof, usually_holds ? weights.createLikelyBranchWeights()
                                                                                : weights.createBranchWeights(1, 32));
}

llvm::Value* Code::choose(llvm::Value* condition, llvm::function_ref<llvm::Value*()> usual,
                          llvm::function_ref<llvm::Value*()> rare) {
  llvm::BasicBlock* otherwise = new_block();
  llvm::BasicBlock* after = new_block();
  expect(condition, otherwise);
  llvm::AllocaInst* result = variable(usual());
  CreateBr(after);
  SetInsertPoint(otherwise);
  CreateStore(rare(), result);
  fall_into(after);
  return load(result);
}

void Code::branch(llvm::Value* condition, llvm::function_ref<void()> then, llvm::function_ref<void()> otherwise) {
  if (llvm::isa<llvm::ConstantInt>(condition)) return condition == getTrue() ? then() : otherwise();
  llvm::BasicBlock* second = new_block();
  llvm::BasicBlock* after = new_block();
  require(condition, second);
  then();
  CreateBr(after);
  SetInsertPoint(second);
  otherwise();
  fall_into(after);
}

void Code::repeat(llvm::Value* begin, llvm::Value* end, llvm::function_ref<void(llvm::Value*)> body,
                  std::int64_t step) {
  llvm::AllocaInst* counter = variable(begin);
  llvm::BasicBlock* top = new_block();
  fall_into(top);
  llvm::Value* current = load(counter);
  body(current);
  CreateStore(CreateNSWAdd(current, integer(current, step)), counter);
  require(CreateICmpSGE(current, CreateSub(end, integer(end, step))), top);
}

}  // namespace polykern::cpu
