// Algebraic identities that hold for every operand: NaN, infinities, signed zeros and wrapping included.
#pragma once

#include "ir/builder.hpp"

namespace polykern::ir {

/// A simpler value that equals the computing instruction's result, or none. Constants are on the right by now.
Value apply_identities(Builder& builder, const Instruction& instruction);

}  // namespace polykern::ir
