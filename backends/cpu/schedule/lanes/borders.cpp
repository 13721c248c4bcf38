// Finds the comparisons, clamps and wrap-arounds that deserve loop partitioning: separate code for a row's interior.
//
//   min (add %x, 3), 639     meets its border in one place along a row, and decides an address
//   lt %k, %x                with %k running over the row, meets one in every group of cells
#include "backends/cpu/schedule/lanes/passes.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace polykern::cpu {

using namespace ir;

namespace {

constexpr double kUnknown = std::numeric_limits<double>::infinity();
/// How far a border may move within one cell's loops, at most, and as a share of the row.
constexpr double kMaxDrift = 128;
constexpr double kMaxDriftInRow = 0.125;

/// The values that lead to an index or to the bounds of a loop.
std::vector<bool> steering_values(const Kernel& kernel) {
  const std::vector<const Instruction*> defined = definitions(kernel);
  std::vector<std::vector<Value>> stored(kernel.slots.size());
  std::vector<Value> pending;
  walk(kernel.body, [&](const Instruction& instruction) {
    if (instruction.op == Op::store) stored[instruction.slot()].push_back(instruction.operands.back());
    if (instruction.op == Op::read || instruction.op == Op::fetch || instruction.op == Op::for_) {
      pending.insert(pending.end(), instruction.operands.begin(), instruction.operands.end());
    }
  });
  std::vector<bool> steering(kernel.value_count);
  while (!pending.empty()) {
    const Value value = pending.back();
    pending.pop_back();
    if (steering[value.id]) continue;
    steering[value.id] = true;
    const Instruction& definition = *defined[value.id];
    const std::vector<Value>& sources = definition.op == Op::load ? stored[definition.slot()] : definition.operands;
    pending.insert(pending.end(), sources.begin(), sources.end());
  }
  return steering;
}

/// How far each value moves over the iterations of the loops around it.
class Drifts {
 public:
  Drifts(const Kernel& kernel, const Ranges& ranges)
      : ranges_(ranges), drifts_(kernel.value_count), follows_x_(kernel.value_count) {
    visit(kernel.body, false);
  }

  [[nodiscard]] double of_operands(const Instruction& instruction) const {
    double sum = 0;
    for (const Value operand : instruction.operands) sum += drifts_[operand.id];
    return sum;
  }

 private:
  void visit(const Region& region, bool in_loop) {
    for (const Instruction& instruction : region) {
      if (const Value result = instruction.result) {
        follows_x_[result.id] = (instruction.op == Op::cell && instruction.axis() == 0) ||
                                std::ranges::any_of(instruction.operands, [&](Value v) { return follows_x_[v.id]; });
        drifts_[result.id] = std::min(drift(instruction, in_loop), width(result));
      }
      for (const Region& nested : instruction.regions) visit(nested, in_loop || instruction.is(Trait::loop));
    }
  }

  [[nodiscard]] double drift(const Instruction& instruction, bool in_loop) const {
    const double sum = of_operands(instruction);
    switch (instruction.op) {
      case Op::load: return in_loop ? kUnknown : 0;
      case Op::fetch:
      case Op::read:
      case Op::shl: return sum == 0 ? 0 : kUnknown;
      case Op::mul:
        return drifts_[instruction.operands[0].id] * magnitude(instruction.operands[1]) +
               drifts_[instruction.operands[1].id] * magnitude(instruction.operands[0]);
      // A loop whose ends both follow x runs over a window around the cell, which is taken to be small.
      case Op::for_:
        return follows_x_[instruction.operands[0].id] && follows_x_[instruction.operands[1].id] ? sum : kUnknown;
      default: return sum;
    }
  }

  [[nodiscard]] double width(Value value) const {
    if (is_float(value.type)) return kUnknown;
    return static_cast<double>(ranges_.of(value).high) - static_cast<double>(ranges_.of(value).low);
  }

  /// At least 1 and finite, so that a product with a drift is never NaN.
  [[nodiscard]] double magnitude(Value value) const {
    if (is_float(value.type)) return 1;
    const Bounds range = ranges_.of(value);
    return std::max({1.0, std::abs(static_cast<double>(range.low)), std::abs(static_cast<double>(range.high))});
  }

  const Ranges& ranges_;
  std::vector<double> drifts_;
  std::vector<bool> follows_x_;
};

}  // namespace

std::vector<bool> rare_borders(const Kernel& kernel, const Ranges& ranges) {
  const double limit = std::min(kMaxDrift, static_cast<double>(kernel.grid[0].high) * kMaxDriftInRow);
  const Drifts drifts(kernel, ranges);
  std::vector<bool> rare = steering_values(kernel);
  walk(kernel.body, [&](const Instruction& instruction) {
    if (!instruction.result) return;
    const bool matters = rare[instruction.result.id] || info(instruction.op).typing == Typing::compare;
    // Widening has its border at the end of the type, which no row comes near.
    rare[instruction.result.id] =
        matters && (instruction.op == Op::convert || drifts.of_operands(instruction) <= limit);
  });
  return rare;
}

}  // namespace polykern::cpu
