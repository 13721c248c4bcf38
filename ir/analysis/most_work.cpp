#include "ir/analysis/most_work.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "ir/analysis/ranges.hpp"

namespace polykern::ir {
namespace {

constexpr double kEndless = std::numeric_limits<double>::infinity();

double most_turns(const Instruction& loop, const Ranges& ranges) {
  if (loop.op == Op::loop) return kEndless;
  const bool rising = loop.step() > 0;
  const auto top = static_cast<double>(ranges.of(loop.operands[rising ? 1 : 0]).high);
  const auto bottom = static_cast<double>(ranges.of(loop.operands[rising ? 0 : 1]).low);
  return std::max(0.0, std::ceil((top - bottom) / std::abs(static_cast<double>(loop.step()))));
}

/// A pass through a loop counts 1, and any other instruction `weight`.
double most_steps(const Region& region, const Ranges& ranges, double weight) {
  double total = 0;
  for (const Instruction& instruction : region) {
    double inner = 0;
    for (const Region& nested : instruction.regions) inner += most_steps(nested, ranges, weight);
    const bool loops = instruction.op == Op::for_ || instruction.op == Op::loop;
    total += loops ? (most_turns(instruction, ranges) + 1) * (inner + 1) : inner + weight;
  }
  return total;
}

double most_steps(const Kernel& kernel, double weight) {
  for (const char* keyword : {"for", "while"}) {
    if (kernel.native_source.find(keyword) != std::string::npos) return kEndless;
  }
  return most_steps(kernel.body, Ranges(kernel), weight);
}

}  // namespace

double most_loop_passes(const Kernel& kernel) { return most_steps(kernel, 0); }

double most_instructions(const Kernel& kernel) { return most_steps(kernel, 1); }

}  // namespace polykern::ir
