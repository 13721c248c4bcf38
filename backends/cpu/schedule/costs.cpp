#include "backends/cpu/schedule/costs.hpp"

#include <algorithm>

#include "ir/analysis/cost.hpp"

namespace polykern::cpu {
namespace {

using ir::Op;

double own_cycles(const ir::Instruction& instruction) {
  switch (instruction.op) {
    case Op::constant: return 0;
    case Op::fma: return 1;
    case Op::if_: return 2;
    case Op::read: return 3;
    case Op::div:
    case Op::rem:
    case Op::sqrt:
    case Op::rsqrt: return 6;
    case Op::atomic:
      return instruction.atomic() == ir::Atomic::load || instruction.atomic() == ir::Atomic::store ? 4 : 16;
    default: return instruction.is(ir::Trait::transcendental) ? 40 : 0.5;
  }
}

}  // namespace

double cell_count(const ir::Kernel& kernel, std::int64_t ir::Bounds::* end) {
  double cells = 1;
  for (const ir::Bounds& axis : kernel.grid) cells *= static_cast<double>(axis.*end);
  return cells;
}

double iterations_of(const ir::Instruction& loop, const ir::Ranges& ranges) {
  // Too high a guess costs a small launch a few microseconds. Too low a one leaves a long launch on one core.
  constexpr double kGuess = 1000;
  const auto is_fixed = [&](ir::Value bound) { return ranges.of(bound).fixed(); };
  const double most = ir::iteration_bound(loop, ranges);
  return loop.op == Op::for_ && std::ranges::all_of(loop.operands, is_fixed) ? most : std::min(most, kGuess);
}

bool ends_soon(const ir::Kernel& kernel) { return ir::most_iterations(kernel) <= 1000; }

double cycles_of(const ir::Kernel& kernel) {
  const ir::Ranges ranges(kernel);
  return ir::total_cost(kernel.body, [&](const ir::Instruction& instruction, double inside) {
    return instruction.is(ir::Trait::loop) ? iterations_of(instruction, ranges) * inside
                                           : own_cycles(instruction) + inside;
  });
}

}  // namespace polykern::cpu
