#include "backends/cpu/schedule/costs.hpp"

#include <algorithm>
#include <cmath>

namespace polykern::cpu {

using ir::Op;

double cell_count(const ir::Kernel& kernel, std::int64_t ir::Bounds::* end) {
  double cells = 1;
  for (const ir::Bounds& axis : kernel.grid) cells *= static_cast<double>(axis.*end);
  return cells;
}

double turns_of(const ir::Instruction& loop, const ir::Ranges& ranges) {
  // Too high a guess costs a small launch a few microseconds. Too low a one leaves a long launch on one core.
  constexpr double kGuess = 1000;
  if (loop.op == Op::loop) return kGuess;
  const ir::Bounds begin = ranges.of(loop.operands[0]);
  const ir::Bounds end = ranges.of(loop.operands[1]);
  const double distance = loop.step() > 0 ? static_cast<double>(end.high) - static_cast<double>(begin.low)
                                          : static_cast<double>(begin.high) - static_cast<double>(end.low);
  const double turns = std::max(distance / std::abs(static_cast<double>(loop.step())), 0.0);
  return begin.fixed() && end.fixed() ? turns : std::min(turns, kGuess);
}

double cycles_of(const ir::Region& region, const ir::Ranges& ranges) {
  double cycles = 0;
  for (const ir::Instruction& instruction : region) {
    const Op op = instruction.op;
    if (op == Op::for_ || op == Op::loop) {
      cycles += turns_of(instruction, ranges) * cycles_of(instruction.regions[0], ranges);
    } else if (op == Op::if_) {
      for (const ir::Region& arm : instruction.regions) cycles += 1 + cycles_of(arm, ranges);
    } else if (op >= Op::cbrt && op <= Op::pow) {
      cycles += 40;
    } else if (op == Op::div || op == Op::rem || op == Op::sqrt || op == Op::rsqrt) {
      cycles += 6;
    } else if (op == Op::atomic) {
      cycles += instruction.atomic() == ir::Atomic::load || instruction.atomic() == ir::Atomic::store ? 8 : 100;
    } else if (op == Op::read) {
      cycles += 3;
    } else if (op != Op::constant) {
      cycles += op == Op::fma ? 1 : 0.5;
    }
  }
  return cycles;
}

}  // namespace polykern::cpu
