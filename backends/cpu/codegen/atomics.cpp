#include "backends/cpu/codegen/atomics.hpp"

#include "backends/cpu/codegen/memory.hpp"
#include "backends/cpu/codegen/operations.hpp"
#include "ir/atomics.hpp"

namespace polykern::cpu {
namespace {

using ir::Atomic;
using llvm::AtomicRMWInst;
using llvm::Value;

/// Cells are in no order, and the end of a launch orders them with all that follows.
constexpr llvm::AtomicOrdering kRelaxed = llvm::AtomicOrdering::Monotonic;

class AtomicEmitter {
 public:
  AtomicEmitter(Code& code, const ir::Kernel& kernel, const StepValues& values, const ir::Instruction& atomic)
      : code_(code),
        values_(values),
        atomic_(atomic),
        element_(kernel.inputs[atomic.input()].element),
        type_(code.type_of(element_)),
        bits_(code.getIntNTy(type_->getScalarSizeInBits())),
        alignment_(Code::bytes_of(type_)),
        start_(code.input_address(atomic.input())) {}

  /// Null for a store.
  Value* emit(unsigned vector) {
    Value* wanted = code_.CreateAnd(values_.running_in(vector), values_.vector(atomic_.operands[1], vector));
    Vectors arguments;
    for (const ir::Value argument : arguments_of(atomic_)) {
      arguments.push_back(code_.CreateTrunc(values_.vector(argument, vector), code_.vector_of(type_)));
    }
    if (atomic_.atomic() == Atomic::store) {
      store(vector, wanted, arguments.front());
      return nullptr;
    }
    Value* old = atomic_.atomic() == Atomic::load ? load(vector, wanted) : lane_by_lane(vector, wanted, arguments);
    return extended(code_, old, element_);
  }

 private:
  /// The first lane's address if the lanes lie side by side, and otherwise a vector of all.
  Value* address_of(unsigned vector) {
    const ir::Value offset = atomic_.operands[0];
    const bool in_a_row = values_.lanes().of(offset) == LanePattern{.stride = 1};
    return code_.CreateGEP(
        type_, start_, in_a_row ? values_.lane(offset, vector * code_.isa().lanes()) : values_.vector(offset, vector));
  }

  Value* load(unsigned vector, Value* wanted) {
    llvm::Type* loaded = code_.vector_of(type_);
    Value* address = address_of(vector);
    return address->getType()->isVectorTy()
               ? code_.CreateMaskedGather(loaded, address, alignment_, wanted, Code::zero(loaded))
               : code_.CreateMaskedLoad(loaded, address, alignment_, wanted, Code::zero(loaded));
  }

  void store(unsigned vector, Value* wanted, Value* stored) {
    Value* address = address_of(vector);
    if (address->getType()->isVectorTy()) {
      code_.CreateMaskedScatter(stored, address, alignment_, wanted);
    } else {
      code_.CreateMaskedStore(stored, address, alignment_, wanted);
    }
  }

  Value* lane_by_lane(unsigned vector, Value* wanted, const Vectors& arguments) {
    llvm::AllocaInst* offsets = code_.variable(values_.vector(atomic_.operands[0], vector));
    llvm::SmallVector<llvm::AllocaInst*, 2> given;
    for (Value* argument : arguments) given.push_back(code_.variable(argument));
    llvm::AllocaInst* results = code_.variable(Code::zero(code_.vector_of(type_)));
    llvm::AllocaInst* left = code_.variable(code_.CreateZExt(code_.bits_of(wanted), code_.getInt32Ty()));

    llvm::BasicBlock* top = code_.new_block();
    llvm::BasicBlock* done = code_.new_block();
    code_.fall_into(top);
    Value* lanes = code_.load(left);
    code_.require(code_.CreateIsNotNull(lanes), done);
    code_.CreateStore(code_.CreateAnd(lanes, code_.CreateSub(lanes, code_.getInt32(1))), left);
    Value* lane = code_.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, lanes, code_.getTrue());
    const auto place_in = [&](llvm::AllocaInst* held) {
      return code_.CreateGEP(held->getAllocatedType()->getScalarType(), held, lane);
    };
    const auto lane_of = [&](llvm::AllocaInst* held) {
      return code_.CreateLoad(held->getAllocatedType()->getScalarType(), place_in(held));
    };
    Vectors own;
    for (llvm::AllocaInst* argument : given) own.push_back(lane_of(argument));
    code_.CreateStore(change(code_.CreateGEP(type_, start_, lane_of(offsets)), own), place_in(results));
    code_.CreateBr(top);
    code_.SetInsertPoint(done);
    return code_.load(results);
  }

  /// Gives what the element was.
  Value* change(Value* address, const Vectors& arguments) {
    if (atomic_.atomic() == Atomic::compare_exchange) {
      return code_.CreateBitCast(compare_exchange(address, arguments.front(), arguments.back()), type_);
    }
    const std::optional<ir::Op> op = combining_op(atomic_.atomic());
    if (!op || type_->isIntegerTy()) {
      return code_.CreateAtomicRMW(integer_operation(), address, arguments.front(), alignment_, kRelaxed);
    }
    // The processor has no atomics on floats, and LLVM's own `min` and `max` would drop a NaN.
    llvm::LoadInst* first = code_.CreateAlignedLoad(bits_, address, alignment_);
    first->setAtomic(kRelaxed);
    llvm::AllocaInst* seen = code_.variable(first);
    llvm::BasicBlock* retry = code_.new_block();
    code_.fall_into(retry);
    Value* expected = code_.load(seen);
    Value* old = code_.CreateBitCast(expected, type_);
    Value* found =
        compare_exchange(address, expected, compute(code_, *op, ir::value_type(element_), {old, arguments.front()}));
    code_.CreateStore(found, seen);
    code_.expect(code_.CreateICmpEQ(found, expected), retry);
    return old;
  }

  /// Gives the bits that it found.
  Value* compare_exchange(Value* address, Value* expected, Value* wanted) {
    return code_.CreateExtractValue(
        code_.CreateAtomicCmpXchg(address, code_.CreateBitCast(expected, bits_), code_.CreateBitCast(wanted, bits_),
                                  alignment_, kRelaxed, kRelaxed),
        0);
  }

  [[nodiscard]] AtomicRMWInst::BinOp integer_operation() const {
    const bool is_signed = !is_unsigned(element_);
    switch (atomic_.atomic()) {
      case Atomic::add: return AtomicRMWInst::Add;
      case Atomic::min: return is_signed ? AtomicRMWInst::Min : AtomicRMWInst::UMin;
      case Atomic::max: return is_signed ? AtomicRMWInst::Max : AtomicRMWInst::UMax;
      case Atomic::bit_and: return AtomicRMWInst::And;
      case Atomic::bit_or: return AtomicRMWInst::Or;
      case Atomic::bit_xor: return AtomicRMWInst::Xor;
      default: return AtomicRMWInst::Xchg;
    }
  }

  Code& code_;
  const StepValues& values_;
  const ir::Instruction& atomic_;
  ir::Element element_;
  llvm::Type* type_;
  llvm::Type* bits_;
  llvm::Align alignment_;
  Value* start_;
};

}  // namespace

void emit_atomic(Code& code, const ir::Kernel& kernel, StepValues& values, const ir::Instruction& atomic) {
  AtomicEmitter emitter(code, kernel, values, atomic);
  const Vectors results = values.each([&](unsigned vector) { return emitter.emit(vector); });
  if (atomic.result) values.define(atomic.result, results);
}

}  // namespace polykern::cpu
