#include "ir/analysis/cost.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

namespace polykern::ir {
namespace {

/// An iteration of a loop counts 1, and any other instruction `weight`.
double most_steps(const Kernel& kernel, double weight) {
  for (const char* keyword : {"for", "while"}) {
    if (kernel.native_source.find(keyword) != std::string::npos) return kUnbounded;
  }
  // The analysis is slow on a lowered kernel, and only a loop needs it.
  std::optional<Ranges> ranges;
  return total_cost(kernel.body, [&](const Instruction& instruction, double inside) {
    if (!instruction.is(Trait::loop)) return inside + weight;
    if (!ranges) ranges.emplace(kernel);
    return (std::ceil(iteration_bound(instruction, *ranges)) + 1) * (inside + 1);
  });
}

}  // namespace

double iteration_bound(const Instruction& loop, const Ranges& ranges) {
  if (loop.op != Op::for_) return kUnbounded;
  const bool rising = loop.step() > 0;
  const auto top = static_cast<double>(ranges.of(loop.operands[rising ? 1 : 0]).high);
  const auto bottom = static_cast<double>(ranges.of(loop.operands[rising ? 0 : 1]).low);
  return std::max(0.0, (top - bottom) / std::abs(static_cast<double>(loop.step())));
}

double most_iterations(const Kernel& kernel) { return most_steps(kernel, 0); }

double most_instructions(const Kernel& kernel) { return most_steps(kernel, 1); }

}  // namespace polykern::ir
