// Value numbering over stages. Work that is repeated is done once, cells read through no view that they can do
// without, and stages that nothing needs are dropped.
//
//   t1 = k0(t0)                     t1 = k0(t0)
//   t2 = k0(t0)             =>      t4 = k1(t1, t1)
//   t3 = snapshot(t2)
//   t4 = k1(t1, t3)
#include <algorithm>
#include <numeric>
#include <ranges>
#include <tuple>

#include "ir/fusion/passes.hpp"

namespace polykern::ir {
namespace {

bool only_computes(const Stage& stage) { return stage.kind != StageKind::opaque || !stage.key.empty(); }

class StageSharer {
 public:
  explicit StageSharer(Program& program) : program_(program), changes_(program), storage_(program.tensors.size()) {
    std::iota(storage_.begin(), storage_.end(), 0U);
    numbers_ = first_ = storage_;
  }

  void add(Stage stage) {
    const auto is_changed = [&](TensorId id) { return changes_.ever(id); };
    const bool stable =
        std::ranges::none_of(stage.inputs, is_changed) && std::ranges::none_of(stage.outputs, is_changed);
    if (stage.is_view()) return add_view(std::move(stage), stable);

    std::vector<TensorId> inputs = stage.inputs;
    for (TensorId& input : inputs) input = first_[input];
    if (stage.kind == StageKind::cells && inputs != stage.inputs) {
      stage.inputs = inputs;
      stage.origin.reset();
      stage.parts.clear();
    }
    if (stable && only_computes(stage)) {
      const Work work{stage.kernel.get(), stage.key, stage.grid, inputs, stage.scalars, shapes_of(stage)};
      if (const auto [earlier, fresh] = done_.emplace(work, stage.outputs); !fresh) {
        for (std::size_t index = 0; index < stage.outputs.size(); ++index)
          add({.kind = StageKind::snapshot, .inputs = {earlier->second[index]}, .outputs = {stage.outputs[index]}});
        return;
      }
    }
    program_.stages.push_back(std::move(stage));
  }

 private:
  using Sizes = std::vector<ScalarId>;
  using Work = std::tuple<const Kernel*, std::string, std::array<ScalarId, 3>, std::vector<TensorId>,
                          std::vector<ScalarId>, std::vector<Sizes>>;

  [[nodiscard]] std::vector<Sizes> shapes_of(const Stage& stage) const {
    std::vector<Sizes> shapes;
    shapes.reserve(stage.outputs.size());
    for (const TensorId output : stage.outputs) shapes.push_back(program_.tensors[output].shape);
    return shapes;
  }

  /// The view stays, for whoever needs that very tensor.
  void add_view(Stage view, bool stable) {
    const TensorId input = view.inputs.front() = storage_[view.inputs.front()];
    const TensorId output = view.outputs.front();
    const bool keeps_shape = program_.tensors[input].shape == program_.tensors[output].shape;
    if (view.kind == StageKind::reshape) storage_[output] = input;
    if (stable) {
      const TensorId source = numbers_[output] = numbers_[input];
      views_.emplace(std::pair(source, program_.tensors[source].shape), source);
      first_[output] = views_.emplace(std::pair(source, program_.tensors[output].shape), output).first->second;
    } else if (view.kind == StageKind::reshape && keeps_shape) {
      first_[output] = input;
    }
    program_.stages.push_back(std::move(view));
  }

  Program& program_;
  Changes changes_;
  // For each tensor, the first one that:
  std::vector<TensorId> storage_;  ///< it is a reshape of;
  std::vector<TensorId> numbers_;  ///< always has the same numbers;
  std::vector<TensorId> first_;    ///< always has the same numbers and the same shape.
  std::map<std::pair<TensorId, Sizes>, TensorId> views_;
  std::map<Work, std::vector<TensorId>> done_;
};

void drop_unneeded_stages(Program& program) {
  std::vector<bool> needed(program.tensors.size());
  for (const TensorId output : program.outputs) needed[output] = true;
  std::vector<Stage> kept;
  for (Stage& stage : std::views::reverse(program.stages)) {
    if (only_computes(stage) && std::ranges::none_of(stage.outputs, [&](TensorId id) { return needed[id]; })) continue;
    for (const TensorId input : stage.inputs) needed[input] = true;
    kept.push_back(std::move(stage));
  }
  std::ranges::reverse(kept);
  program.stages = std::move(kept);
}

}  // namespace

Program share_stages(Program program) {
  StageSharer sharer(program);
  for (Stage& stage : std::exchange(program.stages, {})) sharer.add(std::move(stage));
  drop_unneeded_stages(program);
  return program;
}

}  // namespace polykern::ir
