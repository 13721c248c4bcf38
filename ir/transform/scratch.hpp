// How one launch of a plan hands values to a later one: each is an output of the first, and an input of the second.
#pragma once

#include <array>

#include "ir/builder.hpp"

namespace polykern::ir {

/// Adds an output, and emits the value to it.
void emit_scratch(Builder& builder, Value value);

/// Adds an input for each of the writer's outputs, and gives the number of the first.
std::uint32_t add_scratch_inputs(Builder& builder, const Kernel& writer);

/// What the writer's cell at x, y, z emitted.
Value read_scratch(Builder& builder, std::uint32_t input, const std::array<Value, 3>& cell);

}  // namespace polykern::ir
