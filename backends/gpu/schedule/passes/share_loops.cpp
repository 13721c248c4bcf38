// Gives the loops that a whole row of cells would run alike, or a whole column, a launch of their own that runs them
// once.
//
//   for %k { $0 += read in0[%y, %k] }           =>      for %k { $0 += read in0[%y, %k] };  emit $0      (x is 0)
//   emit (div (read in0[%y, %x]), $0)                   ---
//                                                       emit (div (read in0[%y, %x]), (read scratch[%z, %y, 0]))
#include "backends/gpu/schedule/passes/passes.hpp"

#include <algorithm>
#include <set>

#include "ir/analysis/dependence.hpp"
#include "ir/features.hpp"
#include "ir/rewriter.hpp"
#include "ir/transform/scratch.hpp"
#include "ir/transform/simplify/passes.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

/// Fewer cells than this gain less than a launch costs.
constexpr std::int64_t kFewestSharing = 16;

using Loads = std::vector<const Instruction*>;

/// The loads at the top of the body that take a result out of a counted loop, and do not depend on an axis.
Loads results_without(Axes axes, const Kernel& kernel, const Dependence& dependence) {
  Loads loads;
  std::set<std::uint32_t> stored;
  for (const Instruction& top : kernel.body) {
    if (top.op == Op::for_) {
      walk(top.regions[0], [&](const Instruction& inner) {
        if (inner.op == Op::store) stored.insert(inner.slot());
      });
    }
    if (top.op == Op::load && stored.contains(top.slot()) && (dependence.axes(top.result) & axes) == 0 &&
        element_holding(top.result.type)) {
      loads.push_back(&top);
    }
  }
  return loads;
}

class SharedLoopsKernel : public Rewriter {
 public:
  SharedLoopsKernel(const Kernel& kernel, const Loads& loads, Axes shared) : Rewriter(kernel), loads_(loads) {
    builder().outline().outputs.clear();
    for (std::uint32_t axis = 0; axis < 3; ++axis) {
      if ((shared & axis_bit(axis)) != 0) builder().outline().grid[axis] = Bounds::exactly(1);
    }
  }

 protected:
  void rewrite(const Instruction& instruction) override {
    if (instruction.op == Op::emit) return;
    copy(instruction);
    if (std::ranges::count(loads_, &instruction) > 0) emit_scratch(builder(), mapped(instruction.result));
  }

 private:
  const Loads& loads_;
};

class RemainingKernel : public Rewriter {
 public:
  RemainingKernel(const Kernel& kernel, const Loads& loads, const Kernel& once)
      : Rewriter(kernel), loads_(loads), once_(once), next_(add_scratch_inputs(builder().outline(), once)) {}

 protected:
  void rewrite(const Instruction& instruction) override {
    if (std::ranges::count(loads_, &instruction) == 0) return copy(instruction);
    const auto along = [&](std::uint32_t axis) {
      return once_.grid[axis].high == 1 ? builder().i32(0) : builder().cell(axis);
    };
    replace(instruction.result, read_scratch(builder(), next_++, {along(0), along(1), along(2)}));
  }

 private:
  const Loads& loads_;
  const Kernel& once_;
  std::uint32_t next_;
};

}  // namespace

std::optional<std::array<Kernel, 2>> share_loops(const Kernel& kernel) {
  if (features_of(kernel).may_fail) return std::nullopt;
  Axes wide = 0;
  for (std::uint32_t axis = 0; axis < 3; ++axis) wide |= kernel.grid[axis].high >= kFewestSharing ? axis_bit(axis) : 0;
  // The first launch would see 1 for the number of cells.
  walk(kernel.body, [&](const Instruction& instruction) {
    if (instruction.op == Op::grid) wide &= ~axis_bit(instruction.axis());
  });
  const Dependence dependence(kernel);
  for (std::uint32_t axis = 0; axis < 3; ++axis) {
    const Loads loads = (wide & axis_bit(axis)) != 0 ? results_without(axis_bit(axis), kernel, dependence) : Loads{};
    if (loads.empty()) continue;
    Axes shared = wide;
    for (const Instruction* load : loads) shared &= ~dependence.axes(load->result);
    const Kernel once = remove_dead(SharedLoopsKernel(kernel, loads, shared).run());
    return std::array{once, remove_dead(RemainingKernel(kernel, loads, once).run())};
  }
  return std::nullopt;
}

}  // namespace polykern::gpu
