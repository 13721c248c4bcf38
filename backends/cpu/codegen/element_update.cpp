#include "backends/cpu/codegen/element_update.hpp"

#include "backends/cpu/codegen/operations.hpp"
#include "ir/atomics.hpp"

namespace polykern::cpu {
namespace {

using ir::Atomic;
using llvm::AtomicRMWInst;
using llvm::Value;

/// Cells are in no order, and the end of a launch orders them with all that follows.
constexpr llvm::AtomicOrdering kRelaxed = llvm::AtomicOrdering::Monotonic;

}  // namespace

Value* is_exclusive(Code& code, std::uint32_t input) {
  return code.CreateIsNotNull(code.argument(ArgumentLayout::input_exclusive(input), code.getInt64Ty()));
}

void for_each_lane(Code& code, Value* bits, llvm::function_ref<void(Value*)> body) {
  llvm::AllocaInst* left = code.variable(bits);
  llvm::BasicBlock* top = code.new_block();
  llvm::BasicBlock* done = code.new_block();
  code.fall_into(top);
  Value* lanes = code.load(left);
  code.require(code.CreateIsNotNull(lanes), done);
  code.CreateStore(code.CreateAnd(lanes, code.CreateSub(lanes, Code::integer(lanes, 1))), left);
  body(code.CreateZExtOrTrunc(code.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, lanes, code.getTrue()),
                              code.getInt64Ty()));
  code.CreateBr(top);
  code.SetInsertPoint(done);
}

ElementUpdate::ElementUpdate(Code& code, Atomic what, ir::Element element)
    : code_(code),
      what_(what),
      element_(element),
      type_(code.type_of(element)),
      bits_(code.getIntNTy(type_->getScalarSizeInBits())),
      alignment_(Code::bytes_of(type_)) {}

Value* ElementUpdate::after(Value* old, const Vectors& arguments) {
  if (const std::optional<ir::Op> op = combining_op(what_)) {
    const Vectors operands{extended(code_, old, element_), extended(code_, arguments.front(), element_)};
    return code_.CreateTrunc(compute(code_, *op, ir::value_type(element_), operands), old->getType());
  }
  if (what_ != Atomic::compare_exchange) return arguments.front();
  const auto bits = [&](Value* value) { return code_.CreateBitCast(value, old->getType()->getWithNewType(bits_)); };
  return code_.CreateSelect(code_.CreateICmpEQ(bits(old), bits(arguments.front())), arguments.back(), old);
}

Value* ElementUpdate::plain(Value* address, const Vectors& arguments) {
  Value* old = code_.CreateAlignedLoad(arguments.front()->getType(), address, alignment_);
  code_.CreateAlignedStore(after(old, arguments), address, alignment_);
  return old;
}

Value* ElementUpdate::locked(Value* address, const Vectors& arguments) {
  if (what_ == Atomic::compare_exchange) {
    return code_.CreateBitCast(compare_exchange(address, arguments.front(), arguments.back()), type_);
  }
  if (!combining_op(what_) || (type_->isIntegerTy() && what_ != Atomic::min && what_ != Atomic::max)) {
    return code_.CreateAtomicRMW(integer_operation(), address, arguments.front(), alignment_, kRelaxed);
  }
  // The processor has no atomics on floats. Most of many minima change nothing, and then need no lock.
  llvm::LoadInst* first = code_.CreateAlignedLoad(bits_, address, alignment_);
  first->setAtomic(kRelaxed);
  llvm::AllocaInst* seen = code_.variable(first);
  llvm::BasicBlock* retry = code_.new_block();
  code_.fall_into(retry);
  Value* expected = code_.load(seen);
  Value* old = code_.CreateBitCast(expected, type_);
  Value* wanted = code_.CreateBitCast(after(old, arguments), bits_);
  llvm::BasicBlock* done = code_.new_block();
  code_.require(code_.CreateICmpNE(wanted, expected), done);
  Value* found = compare_exchange(address, expected, wanted);
  code_.CreateStore(found, seen);
  code_.expect(code_.CreateICmpEQ(found, expected), retry);
  code_.fall_into(done);
  return old;
}

Value* ElementUpdate::at(std::uint32_t input, Value* address, const Vectors& arguments) {
  return code_.choose(
      is_exclusive(code_, input), [&] { return plain(address, arguments); },
      [&] { return locked(address, arguments); });
}

/// Gives the bits that it found.
Value* ElementUpdate::compare_exchange(Value* address, Value* expected, Value* wanted) {
  return code_.CreateExtractValue(
      code_.CreateAtomicCmpXchg(address, code_.CreateBitCast(expected, bits_), code_.CreateBitCast(wanted, bits_),
                                alignment_, kRelaxed, kRelaxed),
      0);
}

AtomicRMWInst::BinOp ElementUpdate::integer_operation() const {
  switch (what_) {
    case Atomic::add: return AtomicRMWInst::Add;
    case Atomic::bit_and: return AtomicRMWInst::And;
    case Atomic::bit_or: return AtomicRMWInst::Or;
    case Atomic::bit_xor: return AtomicRMWInst::Xor;
    default: return AtomicRMWInst::Xchg;
  }
}

}  // namespace polykern::cpu
