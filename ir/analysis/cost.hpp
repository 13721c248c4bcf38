// What the cost models have in common. Each brings its own prices, and its own guess at a loop of unknown length.
#pragma once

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

/// Whether a condition holds only for a NaN. What it guards is taken to run seldom.
inline bool tests_for_nan(const Instruction& test) { return test.op == Op::ne && test.operands[0] == test.operands[1]; }

/// The most steps that fit between a loop's bounds, not rounded up. It is infinite for a loop that is not counted.
double iteration_bound(const Instruction& loop, const Ranges& ranges);

/// Upper bounds on what one cell does, for cells that run in lockstep: both sides of a branch count, and so does the
/// iteration that only finds a loop finished. They are infinite if there is a `loop`, or native code that may hold one.
double most_iterations(const Kernel& kernel);
double most_instructions(const Kernel& kernel);

}  // namespace polykern::ir
