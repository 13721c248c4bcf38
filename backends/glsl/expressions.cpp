#include "backends/glsl/expressions.hpp"

#include <fmt/format.h>

#include <cmath>

#include "ir/emit/emitter.hpp"

namespace polykern::glsl {
namespace {

using ir::Op;
using ir::Type;

std::string float_literal(ir::Constant constant) {
  const double value = constant.real();
  if (constant.type == Type::f64) {
    if (std::isnormal(value)) return fmt::format("({:.16e}lf)", value);
    return fmt::format("packDouble2x32(uvec2({:#x}u, {:#x}u))", constant.bits & UINT32_MAX, constant.bits >> 32U);
  }
  if (std::isnormal(static_cast<float>(value)) || constant.bits == 0) return fmt::format("({:.8e})", value);
  return fmt::format("uintBitsToFloat({:#x}u)", constant.bits);
}

std::string_view bitcast_pattern(Type from, Type to) {
  switch (to) {
    case Type::f32: return from == Type::i32 ? "intBitsToFloat({0})" : "uintBitsToFloat({0})";
    case Type::f64: return from == Type::i64 ? "int64BitsToDouble({0})" : "uint64BitsToDouble({0})";
    case Type::i64: return "doubleBitsToInt64({0})";
    case Type::u64: return "doubleBitsToUint64({0})";
    default: return from == Type::f32 ? "{type}(floatBitsToInt({0}))" : "{type}({0})";
  }
}

/// Empty where GLSL has nothing with the operation's meaning. `type` is that of the first operand.
std::string_view pattern(Op op, Type type, Type result) {
  switch (op) {
    case Op::rem: return is_integer(type) ? "{0} % {1}" : "";
    case Op::abs: return is_unsigned(type) ? "{0}" : "abs({0})";
    case Op::min: return "min({0}, {1})";
    case Op::max: return "max({0}, {1})";
    case Op::shl: return "{0} << int({1})";
    case Op::shr: return "{0} >> int({1})";
    case Op::clz:
      if (!is_integer64(type)) return "{type}(31 - findMSB(uint({0})))";
      return "{type}(uint({0} >> 32) != 0u ? 31 - findMSB(uint({0} >> 32)) : 63 - findMSB(uint({0})))";
    case Op::select: return "mix({2}, {1}, {0})";
    case Op::convert: return "{type}({0})";
    case Op::bitcast: return bitcast_pattern(type, result);
    case Op::floor: return "floor({0})";
    case Op::ceil: return "ceil({0})";
    case Op::trunc: return "trunc({0})";
    case Op::fma: return "fma({0}, {1}, {2})";
    case Op::rsqrt: return "inversesqrt({0})";
    case Op::exp: return type == Type::f32 ? "exp({0})" : "";
    case Op::log: return type == Type::f32 ? "log({0})" : "";
    default: return operator_pattern(op, type == Type::boolean);
  }
}

}  // namespace

std::string_view type_name(Type type) {
  switch (type) {
    case Type::boolean: return "bool";
    case Type::i32: return "int";
    case Type::u32: return "uint";
    case Type::i64: return "int64_t";
    case Type::u64: return "uint64_t";
    case Type::f64: return "double";
    default: return "float";
  }
}

std::string vector_name(Type type, std::uint64_t width) {
  if (is_integer64(type)) return fmt::format("{}vec{}", name_of(type), width);
  return fmt::format("{}vec{}", type == Type::f32 ? "" : type_name(type).substr(0, 1), width);
}

std::string literal(ir::Constant constant) {
  // In hexadecimal, a negative integer needs no sign and the least one no special case.
  const bool negative = ir::is_integer(constant.type) && constant.integer() < 0;
  std::string digits = negative ? fmt::format("{:#x}", constant.bits) : fmt::to_string(constant.bits);
  switch (constant.type) {
    case Type::boolean: return constant.bits != 0 ? "true" : "false";
    case Type::i32: return digits;
    case Type::u32: return digits + "u";
    case Type::i64: return digits + "l";
    case Type::u64: return digits + "ul";
    default: return float_literal(constant);
  }
}

std::string expression(const ir::Instruction& instruction, const std::vector<std::string>& operands) {
  const Type result = instruction.result.type;
  return spell(instruction.op, pattern(instruction.op, instruction.operands[0].type, result), operands,
               type_name(result));
}

}  // namespace polykern::glsl
