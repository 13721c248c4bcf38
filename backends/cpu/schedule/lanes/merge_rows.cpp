// Lays a kernel's rows end to end, for when they are too short to fill a vector or a group. The grid {x, y, z} becomes
// {x * y, z, 1}, and each cell keeps its place in the outputs.
//
//   %0 = cell x          %0 = rem (cell x), 3
//   %1 = cell y    =>    %1 = div (cell x), 3
//   %2 = cell z          %2 = cell y
#include "backends/cpu/schedule/lanes/passes.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "ir/rewriter.hpp"

namespace polykern::cpu {

using namespace ir;

namespace {

class RowMerger : public Rewriter {
 public:
  explicit RowMerger(const Kernel& kernel) : Rewriter(kernel), width_(static_cast<std::int32_t>(kernel.grid[0].low)) {
    const auto& [x, y, z] = kernel.grid;
    builder().outline().grid = {Bounds{x.low * y.low, x.high * y.high}, z, Bounds::exactly(1)};
  }

 protected:
  void rewrite(const Instruction& instruction) override {
    if (instruction.op == Op::cell || instruction.op == Op::grid) {
      replace(instruction.result, coordinate(instruction.op == Op::cell, instruction.axis()));
    } else {
      copy(instruction);
    }
  }

 private:
  Value coordinate(bool of_cell, std::uint32_t axis) {
    Builder& b = builder();
    if (axis == 2) return of_cell ? b.cell(1) : b.grid(1);
    if (axis == 0)
      return of_cell && width_ > 1 ? b.apply(Op::rem, {b.cell(0), b.i32(width_)}) : b.i32(of_cell ? 0 : width_);
    const Value merged = of_cell ? b.cell(0) : b.grid(0);
    return width_ > 1 ? b.apply(Op::div, {merged, b.i32(width_)}) : merged;
  }

  std::int32_t width_;
};

/// Only in those does a quotient and its remainder make up a whole number again.
bool has_32_bit_offsets(const Input& input) {
  double count = 1;
  for (const Bounds axis : input.shape) count *= static_cast<double>(axis.high);
  return count <= INT32_MAX;
}

/// Whether the coordinates on the first so many axes serve only as the last indices of reads, in tensors whose rows and
/// planes are as large as the grid's.
bool is_elementwise(const Kernel& kernel, std::uint32_t axes) {
  const std::vector<const Instruction*> defined = definitions(kernel);
  const auto axis_of = [&](Value value) {
    return defined[value.id]->op == Op::cell ? defined[value.id]->axis() : axes;
  };
  bool holds = true;
  walk(kernel.body, [&](const Instruction& user) {
    const auto uses = std::ranges::count_if(user.operands, [&](Value value) { return axis_of(value) < axes; });
    if (uses == 0) return;
    holds =
        holds && user.op == Op::read && std::cmp_equal(uses, axes) && has_32_bit_offsets(kernel.inputs[user.input()]);
    for (std::uint32_t axis = 0; holds && axis < axes; ++axis) {
      const std::size_t place = user.operands.size() - 1 - axis;
      holds = axis_of(user.operands[place]) == axis && user.in_range(place) &&
              (axis + 1 == axes || kernel.inputs[user.input()].shape[place] == kernel.grid.at(axis));
    }
  });
  return holds;
}

}  // namespace

unsigned seamless_merges(const Kernel& kernel) {
  const auto& [x, y, z] = kernel.grid;
  if (!can_merge_rows(kernel) || y.high * z.high == 1 || !is_elementwise(kernel, 2)) return 0;
  return z.high > 1 && y.fixed() && x.high * y.high * z.high <= kMaxAxis && is_elementwise(kernel, 3) ? 2 : 1;
}

bool can_merge_rows(const Kernel& kernel) {
  return kernel.grid[0].fixed() && kernel.grid[0].high * kernel.grid[1].high <= kMaxAxis;
}

Kernel merge_rows(const Kernel& kernel) { return RowMerger(kernel).run(); }

}  // namespace polykern::cpu
