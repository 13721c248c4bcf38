// `Math` functions and the float remainder: SLEEF or a formula, and the interpreter's arithmetic where those fall
// short.
#include <fmt/format.h>
#include <llvm/Analysis/VectorUtils.h>

#include <array>
#include <limits>

#include "backends/cpu/codegen/operations.hpp"

namespace polykern::cpu {
namespace {

using ir::Op;
using ir::Type;
using llvm::Value;
using Operands = llvm::ArrayRef<Value*>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Value* magnitude(Code& code, Value* x) { return code.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x); }
Value* truncated(Code& code, Value* x) { return code.CreateUnaryIntrinsic(llvm::Intrinsic::trunc, x); }
Value* is_finite(Code& code, Value* x) { return code.CreateFCmpOLT(magnitude(code, x), Code::real(x, kInfinity)); }

/// Whether `x` is finite, and its magnitude more than `limit`.
Value* beyond(Code& code, Value* x, double limit) {
  return code.CreateAnd(code.CreateFCmpOGT(magnitude(code, x), Code::real(x, limit)), is_finite(code, x));
}

/// SLEEF's f64 `exp` and `pow` overflow a little before the largest number.
Value* overflowed(Code& code, Value* result) {
  return code.CreateFCmpOEQ(magnitude(code, result), Code::real(result, kInfinity));
}

/// SLEEF's names give the error in tenths of a unit in the last place.
const char* accuracy_of(Op op, Type type) {
  constexpr std::array kCoarse{Op::log, Op::sin, Op::cos, Op::tan, Op::asin, Op::acos, Op::atan, Op::atan2, Op::tanh};
  if (op == Op::hypot) return "u05";
  return type == Type::f32 && llvm::is_contained(kCoarse, op) ? "u35" : "u10";
}

/// A scalar goes through the same function as a vector, so that a result does not depend on which of them it was.
Value* call_sleef(Code& code, Op op, Type type, Operands operands) {
  const unsigned width = code.isa().vector_bytes / Code::bytes_of(code.type_of(type));
  const std::string name = fmt::format("Sleef_{}{}{}_{}{}", ir::info(op).name, type == Type::f32 ? 'f' : 'd', width,
                                       accuracy_of(op, type), code.isa().sleef_suffix);
  const bool scalar = !operands[0]->getType()->isVectorTy();
  Vectors results;
  for (unsigned first = 0; first < (scalar ? 1 : code.isa().lanes()); first += width) {
    Vectors pieces;
    for (Value* operand : operands) {
      pieces.push_back(scalar ? code.CreateVectorSplat(width, operand)
                              : code.CreateShuffleVector(operand, llvm::createSequentialMask(first, width, 0)));
    }
    llvm::CallInst* call = code.call(name, pieces[0]->getType(), pieces);
    call->setDoesNotAccessMemory();
    results.push_back(call);
  }
  if (scalar) return code.CreateExtractElement(results[0], std::uint64_t{0});
  return results.size() == 1 ? results[0] : llvm::concatenateVectors(code, results);
}

/// `result`, but for the awkward lanes, which get the interpreter's.
Value* corrected(Code& code, Op op, Type type, Operands operands, Value* result, Value* awkward) {
  const auto evaluate = [&] {
    llvm::Type* shape = result->getType();
    const unsigned lanes = shape->isVectorTy() ? code.isa().lanes() : 1;
    Value* values = code.storage(operands.size() * lanes * Code::bytes_of(shape));
    const llvm::Align alignment(Code::bytes_of(shape));
    for (unsigned index = 0; index < operands.size(); ++index) {
      code.CreateAlignedStore(operands[index], code.CreateConstGEP1_32(shape, values, index), alignment);
    }
    code.call(kEvaluateName, code.getVoidTy(),
              {code.getInt32(static_cast<std::uint32_t>(op)), code.getInt32(static_cast<std::uint32_t>(type)),
               code.getInt32(lanes), code.CreateZExt(code.bits_of(awkward), code.getInt32Ty()), values});
    return code.CreateSelect(awkward, code.CreateAlignedLoad(shape, values, alignment), result);
  };
  return code.choose(code.CreateNot(code.any(awkward)), [&] { return result; }, evaluate);
}

Value* remainder(Code& code, Type type, Operands operands) {
  Value* dividend = magnitude(code, operands[0]);
  Value* divisor = magnitude(code, operands[1]);
  // While the type holds every whole number up to it, the quotient is right or one too many, and the rest is exact.
  Value* quotient = truncated(code, code.CreateFDiv(dividend, divisor));
  Value* rest =
      code.CreateIntrinsic(llvm::Intrinsic::fma, {dividend->getType()}, {code.CreateFNeg(quotient), divisor, dividend});
  rest = code.CreateSelect(code.CreateFCmpOLT(rest, Code::real(rest, 0)), code.CreateFAdd(rest, divisor), rest);
  rest = code.CreateCopySign(code.CreateSelect(code.CreateFCmpOLT(dividend, divisor), dividend, rest), operands[0]);
  Value* large = code.CreateFCmpOGE(quotient, Code::real(rest, type == Type::f32 ? 0x1p23 : 0x1p52));
  Value* defined = code.CreateAnd(is_finite(code, dividend), code.CreateFCmpONE(divisor, Code::real(rest, 0)));
  return corrected(code, Op::rem, type, operands, rest, code.CreateAnd(large, defined));
}

Value* power(Code& code, Type type, Operands operands) {
  Value* base = operands[0];
  Value* exponent = operands[1];
  // Whole powers and simple roots must be exact, which an error of up to one unit in the last place does not promise.
  Value* quarters = code.CreateFMul(exponent, Code::real(exponent, 4));
  Value* simple = code.CreateFCmpOEQ(truncated(code, quarters), quarters);
  const auto plain = [&] { return call_sleef(code, Op::pow, type, operands); };
  if (type == Type::f64) {
    Value* result = plain();
    Value* awkward = code.CreateOr({simple, code.CreateFCmpUNO(base, exponent), overflowed(code, result)});
    return corrected(code, Op::pow, type, operands, result, awkward);
  }
  Value* result = code.choose(code.CreateNot(code.any(simple)), plain, [&] {
    llvm::Type* wide = base->getType()->getWithNewType(code.getDoubleTy());
    Value* exact =
        call_sleef(code, Op::pow, Type::f64, {code.CreateFPExt(base, wide), code.CreateFPExt(exponent, wide)});
    return code.CreateSelect(simple, code.CreateFPTrunc(exact, base->getType()), plain());
  });
  // C gives 1 for these.
  Value* unit = code.CreateFCmpOEQ(magnitude(code, base), Code::real(base, 1));
  Value* undefined = code.CreateAnd(unit, code.CreateNot(is_finite(code, exponent)));
  return code.CreateSelect(undefined, llvm::ConstantFP::getNaN(base->getType()), result);
}

}  // namespace

Value* compute_function(Code& code, Op op, Type type, Operands operands) {
  const bool single = type == Type::f32;
  const auto good_up_to = [&](double limit) {
    return corrected(code, op, type, operands, call_sleef(code, op, type, operands), beyond(code, operands[0], limit));
  };
  switch (op) {
    case Op::rem: return remainder(code, type, operands);
    case Op::pow: return power(code, type, operands);
    // SLEEF overflows early in these.
    case Op::sinh:
    case Op::cosh: return good_up_to(single ? 88 : 709);
    case Op::asinh:
    case Op::acosh: return good_up_to(single ? 1e19 : 1e154);
    case Op::log1p: return good_up_to(single ? 1e38 : 1e307);
    default: break;
  }
  Value* result = call_sleef(code, op, type, operands);
  return op == Op::exp && !single ? corrected(code, op, type, operands, result, overflowed(code, result)) : result;
}

}  // namespace polykern::cpu
