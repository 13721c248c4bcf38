// Moves a reshape above a stage that treats all elements alike, so that the stage meets the one that reads it.
//
//   t2[n, m] = k0(t0[n, m], t1[n, m])                t5 = reshape(t0);  t6 = reshape(t1)
//   t3[nm]   = reshape(t2)                   =>      t3[nm] = k2(t5, t6)
//   t4       = k1(t3)                                t4 = k1(t3)
#include <algorithm>
#include <ranges>

#include "ir/fusion/passes.hpp"
#include "ir/rewriter.hpp"

namespace polykern::ir {
namespace {

/// Gives a kernel another grid, and its `moved` inputs the shape of that.
class Regridder : public Rewriter {
 public:
  Regridder(const Kernel& kernel, const std::vector<bool>& moved, const std::vector<Bounds>& shape)
      : Rewriter(kernel), moved_(moved), rank_(shape.size()) {
    Kernel& outline = builder().outline();
    outline.grid = Kernel{}.grid;
    std::ranges::copy(std::views::reverse(shape), outline.grid.begin());
    for (std::size_t input = 0; input < moved.size(); ++input) {
      if (moved[input]) outline.inputs[input].shape = shape;
    }
  }

 protected:
  void rewrite(const Instruction& instruction) override {
    if (instruction.op == Op::cell) return;
    if (instruction.op != Op::read || !moved_[instruction.input()]) return copy(instruction);
    std::vector<Value> own;
    for (std::size_t axis = rank_; axis-- > 0;) own.push_back(builder().cell(static_cast<std::uint32_t>(axis)));
    replace(instruction.result, builder().read(instruction.input(), own, Indices::in_range));
  }

 private:
  const std::vector<bool>& moved_;
  std::size_t rank_;
};

/// Whether a kernel knows where its cell lies only through the reads of these inputs.
bool is_positionless(const Kernel& kernel, const std::vector<bool>& moved) {
  const std::vector<const Instruction*> defs = definitions(kernel);
  bool positionless = true;
  walk(kernel.body, [&](const Instruction& instruction) {
    const bool of_moved = instruction.names(Names::input) && moved[instruction.input()];
    if (instruction.op == Op::read && of_moved) return;
    const auto is_cell = [&](Value operand) { return defs[operand.id]->op == Op::cell; };
    if (of_moved || instruction.op == Op::grid || std::ranges::any_of(instruction.operands, is_cell))
      positionless = false;
  });
  return positionless;
}

class ReshapeHoister {
 public:
  ReshapeHoister(Program& program, KernelTable& kernels) : program_(program), kernels_(kernels), uses_(program) {}

  void run() {
    for (std::size_t place = program_.stages.size(); place-- > 0;) {
      const Stage& stage = program_.stages[place];
      if (const auto view = wanted_as_.find(place); view != wanted_as_.end()) {
        regrid(stage, view->second);
      } else if (stage.kind == StageKind::reshape && is_read_by_cells(stage.outputs.front())) {
        reshape(stage.inputs.front(), stage.outputs.front());
      } else {
        reversed_.push_back(stage);
      }
    }
    program_.stages.assign(reversed_.rbegin(), reversed_.rend());
  }

 private:
  [[nodiscard]] bool is_read_by_cells(TensorId tensor) const {
    return std::ranges::any_of(uses_.consumers[tensor],
                               [&](std::size_t place) { return program_.stages[place].kind == StageKind::cells; });
  }

  /// The inputs that have the shape of the grid, and are read cell by cell.
  std::vector<bool> moved_inputs(const Stage& stage) {
    const std::vector<ScalarId>& shape = program_.tensors[stage.outputs.front()].shape;
    std::vector<bool> moved;
    for (std::size_t input = 0; const Footprint& footprint : kernels_.facts(stage).footprints)
      moved.push_back(program_.tensors[stage.inputs[input++]].shape == shape && footprint.is_own_cell(shape.size()));
    return moved;
  }

  /// Adds that stage, or leaves it to the producer of `from` to make `to` itself.
  void reshape(TensorId from, TensorId to) {
    const std::optional<std::size_t> place = uses_.producer[from];
    if (place && !uses_.is_output[from] && uses_.consumers[from].size() == 1 &&
        program_.tensors[to].shape.size() <= 3) {
      const Stage& stage = program_.stages[*place];
      if (stage.kind == StageKind::cells && stage.outputs.size() == 1 && stage.kernel->outputs[0].cell_shape.empty() &&
          is_positionless(*stage.kernel, moved_inputs(stage))) {
        wanted_as_.emplace(*place, to);
        return;
      }
    }
    reversed_.push_back({.kind = StageKind::reshape, .inputs = {from}, .outputs = {to}});
  }

  void regrid(const Stage& old, TensorId output) {
    const std::vector<bool> moved = moved_inputs(old);
    const std::vector<ScalarId> shape = program_.tensors[output].shape;
    const std::vector<Bounds> sizes = program_.as_input(output).shape;
    std::vector<std::int64_t> numbers(moved.begin(), moved.end());
    for (const Bounds size : sizes) numbers.insert(numbers.end(), {size.low, size.high});

    Stage stage{.inputs = old.inputs,
                .scalars = old.scalars,
                .outputs = {output},
                .softens = old.softens,
                .names = old.names,
                .problem = old.problem};
    stage.kernel =
        kernels_.derive(old.kernel, "regrid", numbers, [&] { return Regridder(*old.kernel, moved, sizes).run(); });
    stage.grid.fill(program_.fixed_size(1));
    std::ranges::copy(std::views::reverse(shape), stage.grid.begin());
    std::map<TensorId, TensorId> views;
    for (std::size_t input = 0; input < moved.size(); ++input) {
      if (!moved[input]) continue;
      const auto [view, fresh] = views.try_emplace(old.inputs[input]);
      if (fresh) view->second = program_.add_tensor({program_.tensors[view->first].element, shape});
      stage.inputs[input] = view->second;
    }
    reversed_.push_back(stage);
    for (const auto& [from, to] : views) {
      if (std::ranges::count(stage.inputs, from) == 0) {
        reshape(from, to);
      } else {
        reversed_.push_back({.kind = StageKind::reshape, .inputs = {from}, .outputs = {to}});
      }
    }
  }

  Program& program_;
  KernelTable& kernels_;
  Uses uses_;
  std::map<std::size_t, TensorId> wanted_as_;  ///< By the place of the producer.
  std::vector<Stage> reversed_;
};

}  // namespace

Program hoist_reshapes(Program program, KernelTable& kernels) {
  ReshapeHoister(program, kernels).run();
  return program;
}

}  // namespace polykern::ir
