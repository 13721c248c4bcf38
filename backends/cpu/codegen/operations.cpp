#include "backends/cpu/codegen/operations.hpp"

#include <cmath>

namespace polykern::cpu {
namespace {

using ir::Op;
using ir::Type;
using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

llvm::Type* shaped_like(Code& code, Value* like, Type type) {
  return like->getType()->getWithNewType(code.type_of(type));
}

/// The divisor is neither 0 nor, if signed, -1.
Value* quotient(Code& code, Type type, Value* dividend, Value* divisor) {
  const bool is_signed = !is_unsigned(type);
  if (is_integer64(type) || !divisor->getType()->isVectorTy() || llvm::isa<llvm::Constant>(divisor)) {
    return is_signed ? code.CreateSDiv(dividend, divisor) : code.CreateUDiv(dividend, divisor);
  }
  // No processor divides vectors of integers, but a quotient of doubles never rounds up to the next whole number here.
  llvm::Type* wide = shaped_like(code, dividend, Type::f64);
  const auto widen = is_signed ? llvm::Instruction::SIToFP : llvm::Instruction::UIToFP;
  Value* exact = code.CreateFDiv(code.CreateCast(widen, dividend, wide), code.CreateCast(widen, divisor, wide));
  return code.CreateCast(is_signed ? llvm::Instruction::FPToSI : llvm::Instruction::FPToUI, exact, dividend->getType());
}

Value* divide(Code& code, Op op, Type type, Value* dividend, Value* divisor) {
  Value* special = code.CreateIsNull(divisor);
  if (!is_unsigned(type)) special = code.CreateOr(special, code.CreateICmpEQ(divisor, Code::integer(divisor, -1)));
  Value* safe = code.CreateSelect(special, Code::integer(divisor, 1), divisor);
  Value* whole = quotient(code, type, dividend, safe);
  if (op == Op::rem) return code.CreateSub(dividend, code.CreateMul(whole, safe));
  // Over 0 or -1, the quotient is the product.
  return code.CreateSelect(special, code.CreateMul(dividend, divisor), whole);
}

Value* compute_integer(Code& code, Op op, Type type, Value* a, Value* b) {
  const bool is_signed = !is_unsigned(type);
  const auto count = [&] { return code.CreateAnd(b, b->getType()->getScalarSizeInBits() - 1); };
  switch (op) {
    case Op::add: return code.CreateAdd(a, b);
    case Op::sub: return code.CreateSub(a, b);
    case Op::mul: return code.CreateMul(a, b);
    case Op::neg: return code.CreateNeg(a);
    case Op::abs: return is_signed ? code.CreateBinaryIntrinsic(intrinsic::abs, a, code.getFalse()) : a;
    case Op::min: return code.CreateBinaryIntrinsic(is_signed ? intrinsic::smin : intrinsic::umin, a, b);
    case Op::max: return code.CreateBinaryIntrinsic(is_signed ? intrinsic::smax : intrinsic::umax, a, b);
    case Op::bit_and: return code.CreateAnd(a, b);
    case Op::bit_or: return code.CreateOr(a, b);
    case Op::bit_xor: return code.CreateXor(a, b);
    case Op::bit_not: return code.CreateNot(a);
    case Op::shl: return code.CreateShl(a, count());
    case Op::shr: return is_signed ? code.CreateAShr(a, count()) : code.CreateLShr(a, count());
    case Op::clz: return code.CreateBinaryIntrinsic(intrinsic::ctlz, a, code.getFalse());
    case Op::eq: return code.CreateICmpEQ(a, b);
    case Op::ne: return code.CreateICmpNE(a, b);
    case Op::lt: return is_signed ? code.CreateICmpSLT(a, b) : code.CreateICmpULT(a, b);
    case Op::le: return is_signed ? code.CreateICmpSLE(a, b) : code.CreateICmpULE(a, b);
    default: return divide(code, op, type, a, b);
  }
}

Value* round_half_up(Code& code, Value* x) {
  Value* below = code.CreateUnaryIntrinsic(intrinsic::floor, x);
  Value* rises = code.CreateFCmpOGE(code.CreateFSub(x, below), Code::real(x, 0.5));
  return code.CreateCopySign(code.CreateSelect(rises, code.CreateFAdd(below, Code::real(x, 1)), below), x);
}

/// x86's own minimum gives its second operand for a NaN or two zeros. Taking it both ways round, and merging the bits,
/// is half as long as what LLVM does about that.
Value* extreme(Code& code, Op op, Value* a, Value* b) {
  if (!code.isa().ordered_minimum || llvm::isa<llvm::Constant>(b)) {
    return op == Op::min ? code.CreateMinimum(a, b) : code.CreateMaximum(a, b);
  }
  llvm::Type* bits = a->getType()->getWithNewType(code.getIntNTy(a->getType()->getScalarSizeInBits()));
  const auto pick = [&](Value* first, Value* second) {
    Value* wins = op == Op::min ? code.CreateFCmpOLT(first, second) : code.CreateFCmpOGT(first, second);
    return code.CreateBitCast(code.CreateSelect(wins, first, second), bits);
  };
  Value* one = pick(a, b);
  Value* other = pick(b, a);
  Value* merged = code.CreateBitCast(code.CreateOr(one, other), a->getType());
  if (op == Op::min) return merged;
  // Only zeros of both signs differ, and -0 less -0 is 0.
  return code.CreateFSub(merged, code.CreateBitCast(code.CreateXor(one, other), a->getType()));
}

Value* inverse_root(Code& code, Type type, Value* x) {
  if (code.isa().rsqrt.empty() || type != Type::f32 || !x->getType()->isVectorTy()) {
    return code.CreateFDiv(Code::real(x, 1), code.CreateUnaryIntrinsic(intrinsic::sqrt, x));
  }
  const auto fma = [&](Value* a, Value* b, Value* c) {
    return code.CreateIntrinsic(intrinsic::fma, {x->getType()}, {a, b, c});
  };
  Value* guess = code.call(code.isa().rsqrt, x->getType(), {x, x, code.getInt16(UINT16_MAX)});
  // One step of Newton's method. It gives NaN for 0 and infinity, where the guess is right already.
  Value* error = fma(code.CreateFNeg(code.CreateFMul(x, guess)), guess, Code::real(x, 1));
  Value* refined = fma(code.CreateFMul(guess, Code::real(x, 0.5)), error, guess);
  return code.CreateSelect(code.CreateFCmpORD(error, error), refined, guess);
}

Value* compute_float(Code& code, Op op, Type type, llvm::ArrayRef<Value*> operands) {
  Value* a = operands.front();
  Value* b = operands.back();
  switch (op) {
    case Op::add: return code.CreateFAdd(a, b);
    case Op::sub: return code.CreateFSub(a, b);
    case Op::mul: return code.CreateFMul(a, b);
    case Op::div: return code.CreateFDiv(a, b);
    case Op::neg: return code.CreateFNeg(a);
    case Op::abs: return code.CreateUnaryIntrinsic(intrinsic::fabs, a);
    case Op::min:
    case Op::max: return extreme(code, op, a, b);
    case Op::eq: return code.CreateFCmpOEQ(a, b);
    case Op::ne: return code.CreateFCmpUNE(a, b);
    case Op::lt: return code.CreateFCmpOLT(a, b);
    case Op::le: return code.CreateFCmpOLE(a, b);
    case Op::floor: return code.CreateUnaryIntrinsic(intrinsic::floor, a);
    case Op::ceil: return code.CreateUnaryIntrinsic(intrinsic::ceil, a);
    case Op::trunc: return code.CreateUnaryIntrinsic(intrinsic::trunc, a);
    case Op::round: return round_half_up(code, a);
    case Op::fround: return code.CreateFPCast(code.CreateFPCast(a, shaped_like(code, a, Type::f32)), a->getType());
    case Op::sign:
      return code.CreateSelect(code.CreateFCmpONE(a, Code::real(a, 0)), code.CreateCopySign(Code::real(a, 1), a), a);
    case Op::fma: return code.CreateIntrinsic(intrinsic::fma, {a->getType()}, operands);
    case Op::sqrt: return code.CreateUnaryIntrinsic(intrinsic::sqrt, a);
    case Op::rsqrt: return inverse_root(code, type, a);
    default: return compute_function(code, op, type, operands);
  }
}

/// LLVM's own saturating conversions work one lane at a time.
Value* saturate(Code& code, Value* x, Type type) {
  llvm::Type* result = shaped_like(code, x, type);
  const bool is_signed = !is_unsigned(type);
  if (!result->isVectorTy())
    return code.CreateIntrinsic(is_signed ? intrinsic::fptosi_sat : intrinsic::fptoui_sat, {result, x->getType()}, {x});
  const unsigned bits = result->getScalarSizeInBits();
  const double limit = std::ldexp(1, static_cast<int>(is_signed ? bits - 1 : bits));
  Value* lowest = Code::real(x, is_signed ? -limit : 0);
  Value* raised = code.CreateSelect(code.CreateFCmpOGT(x, lowest), x, lowest);
  Value* whole = is_signed ? code.CreateFPToSI(raised, result) : code.CreateFPToUI(raised, result);
  Value* highest = llvm::ConstantInt::get(result, llvm::APInt::getLowBitsSet(bits, is_signed ? bits - 1 : bits));
  whole = code.CreateSelect(code.CreateFCmpOGE(x, Code::real(x, limit)), highest, whole);
  return code.CreateSelect(code.CreateFCmpORD(x, x), whole, Code::zero(result));
}

Value* convert(Code& code, Value* x, Type from, Type to) {
  llvm::Type* result = shaped_like(code, x, to);
  if (ir::is_float(from)) return ir::is_float(to) ? code.CreateFPCast(x, result) : saturate(code, x, to);
  if (!ir::is_float(to)) return code.CreateIntCast(x, result, !is_unsigned(from));
  return is_unsigned(from) ? code.CreateUIToFP(x, result) : code.CreateSIToFP(x, result);
}

Value* wrap(Code& code, Value* x) {
  // Every step is exact, and leaves from -2^31 to 2^31, or NaN.
  Value* whole = code.CreateUnaryIntrinsic(intrinsic::trunc, x);
  Value* wraps = code.CreateUnaryIntrinsic(intrinsic::rint, code.CreateFMul(whole, Code::real(x, 0x1p-32)));
  Value* rest = code.CreateFSub(whole, code.CreateFMul(wraps, Code::real(x, 0x1p32)));
  Value* fitted = code.CreateSelect(code.CreateFCmpOLT(rest, Code::real(x, 0x1p31)), rest, Code::real(x, -0x1p31));
  llvm::Type* result = shaped_like(code, x, Type::i32);
  return code.CreateSelect(code.CreateFCmpORD(rest, rest), code.CreateFPToSI(fitted, result), Code::zero(result));
}

}  // namespace

Value* compute(Code& code, Op op, Type type, llvm::ArrayRef<Value*> operands, Type result) {
  switch (op) {
    case Op::select: return code.CreateSelect(operands[0], operands[1], operands[2]);
    case Op::convert: return convert(code, operands[0], type, result);
    case Op::wrap: return wrap(code, operands[0]);
    case Op::bitcast: return code.CreateBitCast(operands[0], shaped_like(code, operands[0], result));
    default:
      return ir::is_float(type) ? compute_float(code, op, type, operands)
                                : compute_integer(code, op, type, operands.front(), operands.back());
  }
}

}  // namespace polykern::cpu
