// GLSL for the IR's types, constants and computing operations.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ir/kernel.hpp"

namespace polykern::glsl {

std::string_view type_name(ir::Type type);
/// As in `ivec4`, for a type that a tensor's elements are read as.
std::string vector_name(ir::Type type, std::uint64_t width);

/// Exact, and safe to use as an operand.
std::string literal(ir::Constant constant);

/// For an operation that `gpu::legalize_arithmetic` leaves. Any other is a bug, and throws `std::logic_error`.
std::string expression(const ir::Instruction& instruction, const std::vector<std::string>& operands);

}  // namespace polykern::glsl
