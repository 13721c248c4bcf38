// Rough estimates of a kernel's work. Speed depends on them, and no result does.
#pragma once

#include <cstdint>

#include "ir/analysis/ranges.hpp"
#include "ir/kernel.hpp"

namespace polykern::cpu {

/// How many pieces of this size it takes to cover a whole.
constexpr std::int64_t ceil_div(std::int64_t whole, std::int64_t piece) { return (whole + piece - 1) / piece; }
constexpr std::int64_t rounded_up(std::int64_t value, std::int64_t unit) { return ceil_div(value, unit) * unit; }

/// In the smallest or the largest grid, as `end` says.
double cell_count(const ir::Kernel& kernel, std::int64_t ir::Bounds::* end);

double iterations_of(const ir::Instruction& loop, const ir::Ranges& ranges);

/// Whether its loops are short whatever it reads. Unlike the rest, this is a promise.
bool ends_soon(const ir::Kernel& kernel);

/// For one vector of cells.
double cycles_of(const ir::Kernel& kernel);

}  // namespace polykern::cpu
