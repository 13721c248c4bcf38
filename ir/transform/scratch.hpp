// How one kernel of a schedule hands values to a later one: each is an output of the first, and an input of the second.
#pragma once

#include <array>

#include "ir/builder.hpp"

namespace polykern::ir {

/// Adds an output, and emits the value to it.
void emit_scratch(Builder& builder, Value value);

/// Gives the reader an input of shape [z][y][x] for each of the writer's outputs, and returns the number of the first.
std::uint32_t add_scratch_inputs(Kernel& reader, const Kernel& writer);

/// What the writer's cell at x, y, z, which is within its grid, emitted.
Value read_scratch(Builder& builder, std::uint32_t input, const std::array<Value, 3>& cell);

}  // namespace polykern::ir
