#include "backends/gpu/fusion/space.hpp"

#include <algorithm>

#include "backends/common/errors.hpp"
#include "ir/analysis/cost.hpp"
#include "ir/features.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

/// A stage that reads farther from its cell than this needs the whole axis.
constexpr Bounds kNear{-64, 64};
constexpr std::uint32_t kMostComponents = 16;
/// The cells at a tile's edge compute with meaningless numbers, on which their loops must still end soon.
constexpr double kMostStageIterations = 1 << 20;

Bounds hull(Bounds one, Bounds other) { return {std::min(one.low, other.low), std::max(one.high, other.high)}; }

std::uint32_t own_axis(const Placement& placement, std::uint32_t shared_axis) {
  return static_cast<std::uint32_t>(std::ranges::find(placement.axes, shared_axis) - placement.axes.begin());
}

void require_plain_cells(const Stage& stage) {
  if (stage.kind != StageKind::cells) backend::decline("only cell kernels can share a tile");
  if (!stage.kernel->native_source.empty()) backend::decline("a stage has native functions");
  for (const Output& output : stage.kernel->outputs) {
    if (output.components() > kMostComponents) backend::decline("a stage's cells have too many components");
  }
}

}  // namespace

Reach farther(Reach first, const Reach& second) {
  for (std::size_t axis = 0; axis < 3; ++axis)
    first[axis] = {first[axis].low + second[axis].low, first[axis].high + second[axis].high};
  return first;
}

std::optional<Displacement> displacement_of(const AccessPatterns& kernel, Value index) {
  const Affine& form = kernel.forms().of(index);
  if (form.terms.size() != 1 || form.terms.begin()->second != 1) return std::nullopt;
  const Instruction& atom = kernel.definition({.id = form.terms.begin()->first});
  return atom.op == Op::cell ? std::optional(Displacement{atom.axis(), form.constant}) : std::nullopt;
}

void Link::add(const Link& other) {
  std::ranges::transform(offsets, other.offsets, offsets.begin(), hull);
  computed = computed || other.computed;
}

Space::Space(const Program& program) : program_(program), uses_(program), members_(program.stages.size()) {
  std::ranges::for_each(program.stages, require_plain_cells);
  if (!arrange(std::nullopt) && !arrange(0) && !arrange(1) && !arrange(2))
    backend::decline("the stages' grids differ, or they read far from their own cells on more than one axis");
  require_cover();
  place_kernels();
}

bool Space::arrange(std::optional<std::uint32_t> spanned) {
  spanned_ = spanned;
  if (!place_axes()) return false;
  for (std::size_t stage = 0; stage < members_.size(); ++stage) {
    if (!find_reaches(stage)) return false;
  }
  return true;
}

bool Space::place_axes() {
  std::size_t rank = 0;
  for (const Stage& stage : program_.stages) rank = std::max(rank, grid_rank(program_, stage));
  if (spanned_ >= rank) return false;
  for (std::size_t stage = 0; stage < members_.size(); ++stage) {
    Placement& placement = members_[stage].placement = {};
    if (const std::size_t own_rank = grid_rank(program_, program_.stages[stage]); own_rank < rank) {
      if (!spanned_ || own_rank + 1 < rank) return false;
      // The stage's z, which has one cell, stands for the axis that it lacks.
      std::rotate(placement.axes.begin() + *spanned_, placement.axes.begin() + *spanned_ + 1, placement.axes.end());
    }
    if (spanned_ && program_.size(size_of_stage(stage, *spanned_)).high == 1) placement.row_axis = spanned_;
  }
  return measure(0) && measure(1) && measure(2);
}

bool Space::measure(std::uint32_t axis) {
  std::size_t with_one_cell = 0;
  for (std::size_t stage = 0; stage < members_.size(); ++stage) {
    // The last stage's size is the one that stays.
    size_[axis] = program_.size(size_of_stage(stage, axis));
    if (axis == spanned_ && (!size_[axis].fixed() || size_[axis].high > kLongestRow)) return false;
    with_one_cell += size_[axis].high == 1 ? 1U : 0U;
  }
  is_flat_[axis] = axis != spanned_ && with_one_cell == members_.size();
  return is_whole(axis) || with_one_cell == 0;
}

bool Space::find_reaches(std::size_t stage) {
  const Stage& consumer = program_.stages[stage];
  members_[stage].reaches.clear();
  for (std::size_t input = 0; input < consumer.inputs.size(); ++input) {
    const std::optional<std::size_t> producer = uses_.producer[consumer.inputs[input]];
    if (!producer) continue;
    const auto [known, fresh] = footprints_.try_emplace(consumer.kernel.get());
    if (fresh) known->second = footprints(*consumer.kernel);
    if (known->second[input].reads == 0) continue;
    const std::optional<Reach> reach = reach_of(stage, consumer.inputs[input], known->second[input]);
    if (!reach) return false;
    members_[stage].reaches.emplace_back(*producer, *reach);
  }
  return true;
}

std::optional<Reach> Space::reach_of(std::size_t stage, TensorId tensor, const Footprint& footprint) const {
  const bool one_a_row = placement(*uses_.producer[tensor]).row_axis.has_value();
  Reach reach{};
  for (auto indices = footprint.axes.begin(); const std::uint32_t axis : axes_of(tensor)) {
    const AxisFootprint& along = *indices++;
    if (is_whole(axis)) {
      if (one_a_row && along != AxisFootprint{}) return std::nullopt;
      continue;
    }
    const bool near = (one_a_row ? Bounds{} : kNear).contains(along.offset);
    if (!near || !along.follows(own_axis(placement(stage), axis))) return std::nullopt;
    reach[axis] = along.offset;
  }
  return reach;
}

void Space::require_cover() const {
  for (const TensorId output : program_.outputs) {
    for (std::uint32_t axis = 0; axis < 3; ++axis) {
      const ScalarId own = size_of_stage(*uses_.producer[output], axis);
      const bool covered =
          own == size_of_stage(members_.size() - 1, axis) || program_.size(own).high <= size_[axis].low;
      if (!is_whole(axis) && !covered) backend::decline("a result may have more cells than the last stage");
    }
  }
}

void Space::place_kernels() {
  std::map<std::pair<const Kernel*, Placement>, std::shared_ptr<const Kernel>> done;
  for (auto stage = program_.stages.begin(); Member & member : members_) {
    const Kernel& kernel = *(stage++)->kernel;
    std::shared_ptr<const Kernel>& placed = done[{&kernel, member.placement}];
    if (!placed) {
      placed = std::make_shared<Kernel>(place_stage(kernel, member.placement));
      if (most_iterations(*placed) > kMostStageIterations) backend::decline("a stage's loops may be very long");
    }
    member.placed = placed;
    if (spanned_) size_[*spanned_] = Bounds::exactly(std::max(size_[*spanned_].high, placed->grid[*spanned_].high));
  }
}

std::vector<Reach> Space::needs(StageRange range) const {
  std::vector<Reach> needed(range.end);
  for (std::size_t stage = range.end; stage-- > range.first;) {
    for (const auto& [producer, reach] : members_[stage].reaches)
      std::ranges::transform(needed[producer], farther(needed[stage], reach), needed[producer].begin(), hull);
  }
  return needed;
}

Reach Space::halo(StageRange range) const {
  const std::vector<Reach> needed = needs(range);
  Reach all{};
  for (const Reach& own : std::span(needed).subspan(range.first)) std::ranges::transform(all, own, all.begin(), hull);
  return all;
}

bool Space::is_stored(TensorId tensor, StageRange range) const {
  const std::vector<std::size_t>& consumers = uses_.consumers[tensor];
  return uses_.is_output[tensor] || (!consumers.empty() && consumers.back() >= range.end);
}

ScalarId Space::size_of_stage(std::size_t stage, std::uint32_t axis) const {
  return program_.stages[stage].grid[own_axis(placement(stage), axis)];
}

std::vector<std::uint32_t> Space::axes_of(TensorId tensor) const {
  const std::size_t producer = *uses_.producer[tensor];
  const Extent& axes = placement(producer).axes;
  return {axes.rend() - static_cast<std::ptrdiff_t>(grid_rank(program_, program_.stages[producer])), axes.rend()};
}

Link Space::link_of(std::size_t stage, const AccessPatterns& kernel, const Instruction& read) const {
  const TensorId tensor = program_.stages[stage].inputs[read.input()];
  Link link;
  if (!uses_.producer[tensor] || placement(*uses_.producer[tensor]).row_axis) return link;
  for (auto indices = read.operands.begin(); const std::uint32_t axis : axes_of(tensor)) {
    const Value index = *indices++;
    if (const auto moved = displacement_of(kernel, index); moved && moved->axis == axis) {
      link.offsets[axis] = Bounds::exactly(moved->offset);
    } else if (!is_flat_[axis] || kernel.forms().of(index) != Affine{}) {
      link.computed = true;
    }
  }
  return link;
}

Links Space::links_of(std::size_t stage, const AccessPatterns& kernel) const {
  Links links;
  for (const Instruction* read : reads_in(kernel.kernel().body)) {
    const Link link = link_of(stage, kernel, *read);
    if (!link.is_own()) links[program_.stages[stage].inputs[read->input()]].add(link);
  }
  return links;
}

}  // namespace polykern::gpu
