// What each computing operation gives. Constant folding and the interpreter both come here.
#pragma once

#include <span>

#include "ir/opcode.hpp"
#include "ir/type.hpp"

namespace polykern::ir {

/// Whether a value is a whole number, no further from 0 than `kMaxWhole`.
bool is_whole(double value);

/// The result of any operation whose typing is not `Typing::special`, on well-typed operands.
Constant evaluate(Op op, Type result, std::span<const Constant> operands);

}  // namespace polykern::ir
