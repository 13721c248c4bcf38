// The operations that go element by element.
#pragma once

#include <string_view>
#include <vector>

#include "core/ops/checked.hpp"

namespace polykern::core::ops {

/// a x + b y for the operands x, a, b and y, or without y, a x + b. They have been `fitted` to the shape of x.
Tensor blend(std::string_view operation, const ResultArithmetic& arithmetic, const std::vector<Argument>& operands);

}  // namespace polykern::core::ops
