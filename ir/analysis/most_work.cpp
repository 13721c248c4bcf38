#include "ir/analysis/most_work.hpp"

#include <algorithm>
#include <cmath>

#include "ir/analysis/ranges.hpp"

namespace polykern::ir {
namespace {

double most_iterations_of(const Instruction& loop, const Ranges& ranges) {
  if (loop.op == Op::loop) return kUnbounded;
  const bool rising = loop.step() > 0;
  const auto top = static_cast<double>(ranges.of(loop.operands[rising ? 1 : 0]).high);
  const auto bottom = static_cast<double>(ranges.of(loop.operands[rising ? 0 : 1]).low);
  return std::max(0.0, std::ceil((top - bottom) / std::abs(static_cast<double>(loop.step()))));
}

/// An iteration of a loop counts 1, and any other instruction `weight`.
double most_steps(const Region& region, const Ranges& ranges, double weight) {
  double total = 0;
  for (const Instruction& instruction : region) {
    double inner = 0;
    for (const Region& nested : instruction.regions) inner += most_steps(nested, ranges, weight);
    total += instruction.is(Trait::loop) ? (most_iterations_of(instruction, ranges) + 1) * (inner + 1) : inner + weight;
  }
  return total;
}

double most_steps(const Kernel& kernel, double weight) {
  for (const char* keyword : {"for", "while"}) {
    if (kernel.native_source.find(keyword) != std::string::npos) return kUnbounded;
  }
  return most_steps(kernel.body, Ranges(kernel), weight);
}

}  // namespace

double most_loop_passes(const Kernel& kernel) { return most_steps(kernel, 0); }

double most_instructions(const Kernel& kernel) { return most_steps(kernel, 1); }

}  // namespace polykern::ir
