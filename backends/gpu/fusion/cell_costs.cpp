#include "backends/gpu/fusion/cell_costs.hpp"

#include <algorithm>

#include "backends/gpu/schedule/choose/profile.hpp"
#include "ir/analysis/cost.hpp"
#include "ir/analysis/reductions.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

constexpr double kReadInLoop = 4;
constexpr double kScatteredRead = 16;

class CellCounter {
 public:
  CellCounter(const AccessPatterns& kernel, const Placement& placement)
      : kernel_(kernel), placement_(placement), ranges_(kernel.kernel()) {}

  CellCosts run() && {
    costs_.inputs.resize(kernel_.kernel().inputs.size());
    count(kernel_.kernel().body, 1, !placement_.row_axis);
    return std::move(costs_);
  }

 private:
  void count(const Region& region, double runs, bool in_each_cell) {
    for (const Instruction& instruction : region) {
      const double cost = is_free(instruction) ? 0 : cost_of(instruction);
      (in_each_cell ? costs_.work : costs_.row_work) += runs * cost;
      costs_.length += in_each_cell ? cost : 0;
      costs_.tests_borders = costs_.tests_borders || tests_border(instruction);
      if (instruction.op == Op::read) count_read(instruction, runs, in_each_cell);
      if (is_row_loop(kernel_, placement_, instruction)) {
        costs_.joined_words += static_cast<double>(carried_slots(kernel_.kernel(), instruction).size());
        count(instruction.regions[0], 1, true);
        continue;
      }
      const double iterations = is_loop(instruction) ? iteration_bound(instruction, ranges_) : 1;
      for (const Region& nested : instruction.regions) count(nested, runs * iterations, in_each_cell);
    }
  }

  void count_read(const Instruction& read, double runs, bool in_each_cell) {
    if (!in_each_cell) {
      costs_.row_work += runs * kReadInLoop;
      return;
    }
    InputReads& reads = costs_.inputs[read.input()];
    reads.count += runs;
    reads.axes |= kernel_.axes(read.result);
    for (const Value index : read.operands) {
      Link link;
      const std::optional<Displacement> moved = displacement_of(kernel_, index);
      if (moved) link.offsets[moved->axis] = Bounds::exactly(moved->offset);
      link.computed = !moved && kernel_.definition(index).op != Op::constant;
      reads.link.add(link);
    }
    const Stride stride = kernel_.along_axis(read, 0);
    const bool scattered = stride.kind == Stride::Kind::strided && !stride.dense();
    if (scattered || runs > 1) costs_.unstaged_work += runs * (scattered ? kScatteredRead : kReadInLoop);
    costs_.length += 0.5;
  }

  /// Reads are counted by themselves, and constant offsets become parts of their addresses.
  [[nodiscard]] bool is_free(const Instruction& instruction) const {
    if (instruction.op == Op::read || instruction.op == Op::emit) return true;
    return instruction.result.type == Type::i32 && displacement_of(kernel_, instruction.result).has_value();
  }

  [[nodiscard]] bool tests_border(const Instruction& instruction) const {
    const Op op = instruction.op;
    return (op == Op::min || op == Op::max || op == Op::abs || info(op).typing == Typing::compare) &&
           std::ranges::any_of(instruction.operands,
                               [&](Value operand) { return displacement_of(kernel_, operand).has_value(); });
  }

  const AccessPatterns& kernel_;
  const Placement& placement_;
  Ranges ranges_;
  CellCosts costs_;
};

}  // namespace

CellCosts cell_costs(const AccessPatterns& kernel, const Placement& placement) {
  return CellCounter(kernel, placement).run();
}

}  // namespace polykern::gpu
