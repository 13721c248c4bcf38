#include "core/export/js_operations.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "core/device/raw_device.hpp"

namespace polykern::core {
namespace {

using ir::Op;
using ir::Type;

std::string js_conversion(const std::string& value, Type from, Type to) {
  if (is_float(from) && is_integer64(to))
    return fmt::format("saturate({}, {})", value,
                       is_unsigned(to) ? "0n, 2n ** 64n - 1n" : "-(2n ** 63n), 2n ** 63n - 1n");
  if (is_float(from) && is_integer(to)) {
    const ir::Bounds ends = bounds_of(to);
    return js_narrowed(to, fmt::format("Math.min(Math.max({}, {}), {})", value, ends.low, ends.high));
  }
  if (is_integer64(to) && !is_integer64(from))
    return is_unsigned(to) ? js_narrowed(to, fmt::format("BigInt({})", value)) : fmt::format("BigInt({})", value);
  if (is_integer64(to) || !is_integer64(from)) return js_narrowed(to, value);
  if (is_integer(to)) return fmt::format("Number(BigInt.as{}N(32, {}))", is_unsigned(to) ? "Uint" : "Int", value);
  return fmt::format("{}({})", to == Type::f32 ? "to_float32" : "Number", value);
}

/// `Math` takes no BigInt, and dividing one by zero throws.
std::string_view bigint_pattern(Op op) {
  switch (op) {
    case Op::div: return "{1} == 0n ? 0n : {0} / {1}";
    case Op::rem: return "{1} == 0n ? 0n : {0} % {1}";
    case Op::abs: return "{0} < 0n ? -{0} : {0}";
    case Op::min: return "{0} < {1} ? {0} : {1}";
    case Op::max: return "{0} < {1} ? {1} : {0}";
    case Op::shl: return "{0} << ({1} & 63n)";
    case Op::shr: return "{0} >> ({1} & 63n)";
    case Op::clz: return "clz64({0})";
    default: return operator_pattern(op, false);
  }
}

/// Empty for the function of `Math` by the operation's name.
std::string_view number_pattern(Op op, Type type) {
  switch (op) {
    case Op::mul: return is_integer(type) ? "Math.imul({0}, {1})" : "{0} * {1}";
    case Op::rem: return "{0} % {1}";
    case Op::shl: return "{0} << {1}";
    case Op::shr: return is_unsigned(type) ? "{0} >>> {1}" : "{0} >> {1}";
    case Op::clz: return "Math.clz32({0})";
    case Op::wrap: return "{0}";
    case Op::rsqrt: return "1 / Math.sqrt({0})";
    case Op::fma: throw BackendError(POLYKERN_UNSUPPORTED, "JavaScript has no fused multiply-add");
    default: return operator_pattern(op, type == Type::boolean);
  }
}

}  // namespace

std::string js_array_of(ir::Element element) {
  const Type type = value_type(element);
  const std::string_view integer = is_unsigned(element) ? "Uint" : "Int";
  return fmt::format("{}{}{}Array", is_integer64(type) ? "Big" : "", is_float(type) ? "Float" : integer,
                     8 * size_of(element));
}

std::string js_literal(ir::Constant constant) {
  if (constant.type == Type::boolean) return fmt::to_string(constant.bits != 0);
  if (constant.type == Type::u64) return fmt::format("{}n", constant.bits);
  const double value = constant.real();
  if (std::isnan(value)) return "NaN";
  std::string text = fmt::to_string(value);
  if (constant.type == Type::i64) text = fmt::format("{}n", constant.integer());
  if (std::isinf(value)) text = value < 0 ? "-Infinity" : "Infinity";
  // Or else its negation would be a decrement.
  return std::signbit(value) ? fmt::format("({})", text) : text;
}

std::string js_narrowed(Type type, std::string_view value) {
  switch (type) {
    case Type::i32: return fmt::format("({}) | 0", value);
    case Type::u32: return fmt::format("({}) >>> 0", value);
    case Type::i64: return fmt::format("BigInt.asIntN(64, {})", value);
    case Type::u64: return fmt::format("BigInt.asUintN(64, {})", value);
    case Type::f32: return fmt::format("Math.fround({})", value);
    default: return std::string(value);
  }
}

std::string js_operation(Op op, const ir::OperandTexts& operands, Type from, Type result) {
  if (op == Op::convert) return js_conversion(operands[0], from, result);
  if (op == Op::bitcast) {
    const auto array = [](Type type) { return js_array_of(element_holding(type).value_or(ir::Element::u32)); };
    return fmt::format("bitcast({}, {}, {})", operands[0], array(from), array(result));
  }
  const std::string_view pattern = is_integer64(from) ? bigint_pattern(op) : number_pattern(op, from);
  const std::string text = pattern.empty() ? fmt::format("Math.{}({})", info(op).name, fmt::join(operands, ", "))
                                           : spell(op, pattern, operands);
  const bool stays_in_range = op == Op::select || op == Op::min || op == Op::max || op == Op::shr;
  return stays_in_range ? text : js_narrowed(result, text);
}

}  // namespace polykern::core
