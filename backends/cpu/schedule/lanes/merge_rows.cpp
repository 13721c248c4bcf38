// Lays a kernel's rows end to end, for when they are too short to fill a vector or a group. The grid {x, y, z} becomes
// {x * y, z, 1}, and each cell keeps its place in the outputs.
//
//   %0 = cell x          %0 = rem (cell x), 3
//   %1 = cell y    =>    %1 = div (cell x), 3
//   %2 = cell z          %2 = cell y
#include "backends/cpu/schedule/lanes/passes.hpp"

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

}  // namespace

bool can_merge_rows(const Kernel& kernel) {
  return kernel.grid[0].fixed() && kernel.grid[0].high * kernel.grid[1].high <= kMaxAxis;
}

Kernel merge_rows(const Kernel& kernel) { return RowMerger(kernel).run(); }

}  // namespace polykern::cpu
