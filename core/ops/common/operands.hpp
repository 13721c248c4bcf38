// What the arithmetic operations know of their operands before they run.
#pragma once

#include <polykern/argument.hpp>

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/kernel/buckets.hpp"
#include "core/ops/common/shapes.hpp"

namespace polykern::core::ops {

/// Nothing for a tensor of floats or a fraction. A pipeline's own number has the range that a replay may give it.
std::optional<WholeRange> whole_range(const Argument& operand);

/// The greatest size of a whole operand, and at least 1. NaN for any other.
double whole_size(const Argument& operand);

/// NaN unless it is a number, and the same one in every replay of a pipeline.
long double fixed_number(const Argument& operand);

/// f64 if a tensor is, and otherwise f32.
ir::Element real_for(std::span<const Argument> operands);

/// Refuses a value that no kernel takes. A whole number beyond 2^53 is one, and so it becomes a tensor.
std::vector<Argument> usable(std::string_view operation, std::vector<Argument> operands);

/// The same, and checks that all operands from `first` on are numbers, or can be broadcast to the shape.
std::vector<Argument> fitted(std::string_view operation, std::vector<Argument> operands, std::size_t first,
                             const Shape& shape);

}  // namespace polykern::core::ops
