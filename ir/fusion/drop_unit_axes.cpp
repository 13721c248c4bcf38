// Takes the axes of length 1 out of each stage's grid and inputs, so that stages which differ only in those meet with
// no reshape between them. An operation sees any tensor as three axes, for example, whatever its neighbours do.
//
//   t1[n, 64, 1] = reshape(t0[n, 64])                t3[n, 64] = reshape(t1);  t4[n] = k1(t3)
//   t2[n, 1, 1]  = k0(t1)                    =>      t2 = reshape(t4)                            and t3 is t0
#include <algorithm>

#include "ir/fusion/passes.hpp"
#include "ir/rewriter.hpp"
#include "ir/term.hpp"

namespace polykern::ir {
namespace {

constexpr Bounds kUnit = Bounds::exactly(1);

/// Moves the units to the end, and keeps the order of the rest.
template <typename Size>
std::array<Size, 3> packed(std::array<Size, 3> grid, Size unit) {
  std::ranges::fill(std::ranges::remove(grid, unit), unit);
  return grid;
}

std::uint32_t longer_axes(std::span<const Bounds> sizes) {
  return static_cast<std::uint32_t>(std::ssize(sizes) - std::ranges::count(sizes, kUnit));
}

/// The builder has folded every `cell`, `grid` and `length` of an axis of length 1.
class UnitAxisDropper : public Rewriter {
 public:
  explicit UnitAxisDropper(const Kernel& kernel) : Rewriter(kernel) {
    builder().outline().grid = packed(kernel.grid, kUnit);
    for (Input& input : builder().outline().inputs) std::erase(input.shape, kUnit);
  }

 protected:
  void rewrite(const Instruction& instruction) override {
    const Value result = instruction.result;
    const auto grid_axis = [&] { return longer_axes(std::span(source().grid).first(instruction.axis())); };
    switch (instruction.op) {
      case Op::cell: return replace(result, builder().cell(grid_axis()));
      case Op::grid: return replace(result, builder().grid(grid_axis()));
      case Op::length: {
        const std::span<const Bounds> shape = source().inputs[instruction.input()].shape;
        return replace(result, builder().length(instruction.input(), longer_axes(shape.first(instruction.axis()))));
      }
      case Op::read: return replace(result, read(instruction));
      default: copy(instruction);
    }
  }

 private:
  Value read(const Instruction& old) {
    Instruction shorter{.op = Op::read, .result = old.result};
    shorter.set_input(old.input());
    Term inside = term(builder(), builder().boolean(true));
    for (std::size_t axis = 0; axis < old.operands.size(); ++axis) {
      const Value index = mapped(old.operands[axis]);
      if (source().inputs[old.input()].shape[axis] != kUnit) {
        if (old.in_range(axis)) shorter.set_in_range(shorter.operands.size());
        shorter.operands.push_back(index);
      } else if (!old.in_range(axis)) {
        inside = inside & equal(inside.with(index), 0);
      }
    }
    return select(inside, inside.with(builder().append(std::move(shorter))), 0).value;
  }
};

}  // namespace

Program drop_unit_axes(Program program, KernelTable& kernels) {
  const ScalarId unit = program.fixed_size(1);
  // The same tensor if it has no such axis among its first, or else a new one.
  const auto without_units = [&](TensorId id, std::size_t axes) {
    Tensor tensor = program.tensors[id];
    const auto end = tensor.shape.begin() + static_cast<std::ptrdiff_t>(axes);
    tensor.shape.erase(std::remove(tensor.shape.begin(), end, unit), end);
    return tensor == program.tensors[id] ? id : program.add_tensor(std::move(tensor));
  };
  const auto add_reshape = [&](TensorId from, TensorId to) {
    if (from != to) program.stages.push_back({.kind = StageKind::reshape, .inputs = {from}, .outputs = {to}});
  };
  for (const Stage& old : std::exchange(program.stages, {})) {
    Stage stage{.kernel = old.kernel,
                .grid = old.grid,
                .scalars = old.scalars,
                .softens = old.softens,
                .names = old.names,
                .problem = old.problem};
    if (old.kind == StageKind::cells) {
      for (const TensorId id : old.inputs) stage.inputs.push_back(without_units(id, program.tensors[id].shape.size()));
      for (const TensorId id : old.outputs) stage.outputs.push_back(without_units(id, grid_rank(program, old)));
    }
    if (old.kind != StageKind::cells || (stage.inputs == old.inputs && stage.outputs == old.outputs)) {
      program.stages.push_back(old);
      continue;
    }
    stage.grid = packed(old.grid, unit);
    stage.kernel = kernels.derive(old.kernel, "drop_unit_axes", {}, [&] { return UnitAxisDropper(*old.kernel).run(); });
    for (std::size_t index = 0; index < old.inputs.size(); ++index) add_reshape(old.inputs[index], stage.inputs[index]);
    program.stages.push_back(stage);
    for (std::size_t index = 0; index < old.outputs.size(); ++index)
      add_reshape(stage.outputs[index], old.outputs[index]);
  }
  return program;
}

}  // namespace polykern::ir
