// The IR's types and operations in JavaScript. A 64-bit integer is a BigInt, and any other number is a Number that its
// type can hold. A boolean may also be 0 or 1.
#pragma once

#include <string>
#include <string_view>

#include "ir/emit/emitter.hpp"

namespace polykern::core {

/// The name of the typed array.
std::string js_array_of(ir::Element element);

std::string js_literal(ir::Constant constant);

/// The text of a number of the right kind, Number or BigInt, rounded or wrapped into a type.
std::string js_narrowed(ir::Type type, std::string_view value);

/// An operation on operands of the type `from`. It may call `to_float32`, `saturate`, `clz64` and `bitcast`.
std::string js_operation(ir::Op op, const ir::OperandTexts& operands, ir::Type from, ir::Type result);

}  // namespace polykern::core
