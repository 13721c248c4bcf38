// What the cost models have in common. Each brings its own prices, and its own guess at a loop of unknown length.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "ir/analysis/ranges.hpp"
#include "ir/kernel.hpp"

namespace polykern::ir {

/// The sum over a region of `cost(instruction, inside)`, where `inside` is the total for one run of each region that
/// the instruction holds. So inner instructions are priced first.
template <typename Cost>
double total_cost(const Region& region, const Cost& cost) {
  double total = 0;
  for (const Instruction& instruction : region) {
    double inside = 0;
    for (const Region& nested : instruction.regions) inside += total_cost(nested, cost);
    total += cost(instruction, inside);
  }
  return total;
}

/// The most steps that fit between a loop's bounds, not rounded up. It is infinite for a loop that is not counted.
inline double iteration_bound(const Instruction& loop, const Ranges& ranges) {
  if (loop.op != Op::for_) return std::numeric_limits<double>::infinity();
  const bool rising = loop.step() > 0;
  const auto top = static_cast<double>(ranges.of(loop.operands[rising ? 1 : 0]).high);
  const auto bottom = static_cast<double>(ranges.of(loop.operands[rising ? 0 : 1]).low);
  return std::max(0.0, (top - bottom) / std::abs(static_cast<double>(loop.step())));
}

}  // namespace polykern::ir
