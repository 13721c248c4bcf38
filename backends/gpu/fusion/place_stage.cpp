#include "backends/gpu/fusion/place_stage.hpp"

#include <algorithm>
#include <map>

#include "backends/gpu/schedule/passes/join_lanes.hpp"
#include "backends/gpu/schedule/passes/tiling.hpp"
#include "ir/analysis/ranges.hpp"
#include "ir/rewriter.hpp"
#include "ir/transform/join_reductions.hpp"
#include "ir/transform/simplify/passes.hpp"
#include "ir/transform/simplify/unroll.hpp"

namespace polykern::gpu {

using namespace ir;

namespace {

static_assert(kLongestRow <= 1 << 16, "a compensated sum allows 16 roundings");

constexpr UnrollLimits kStencilLoops{.iterations = 80, .instructions = 1200};

class StagePlacer : public Rewriter {
 public:
  StagePlacer(const Kernel& kernel, const Placement& placement, const Schedule& shape, const DeviceModel& device)
      : Rewriter(kernel), placement_(placement), device_(device) {
    for (std::uint32_t axis = 0; axis < 3; ++axis) builder().outline().grid[placement.axes[axis]] = kernel.grid[axis];
    if (!placement.row_axis) return;
    lanes_.count = shape.threads[*placement.row_axis];
    for (std::uint32_t axis = 0; axis < *placement.row_axis; ++axis) lanes_.stride *= shape.threads[axis];
    if (lanes_.count > 1) builder().outline().group.invocations = shape.invocations();
    find_row_loops();
    builder().outline().grid[*placement.row_axis] = Bounds::exactly(row_);
  }

 protected:
  void rewrite(const Instruction& instruction) override {
    if (instruction.op == Op::cell)
      return replace(instruction.result, builder().cell(placement_.axes[instruction.axis()]));
    if (instruction.op == Op::grid)
      return replace(instruction.result, builder().grid(placement_.axes[instruction.axis()]));
    if (const auto loop = row_loops_.find(&instruction); loop != row_loops_.end())
      return share(instruction, loop->second);
    if (instruction.op != Op::store) return copy(instruction);
    if (std::ranges::count(uncompensated_, instruction.slot(), &CompensatedSum::errors) > 0) return;
    copy(instruction);
    note_finds(instruction.slot());
  }

 private:
  void find_row_loops() {
    const std::vector<const Instruction*> loops = reduction_loops(source());
    if (loops.empty()) return;
    const Ranges ranges(source());
    for (const Instruction* loop : loops) {
      const Bounds begin = ranges.of(loop->operands[0]);
      const Bounds end = ranges.of(loop->operands[1]);
      const bool rising = loop->step() > 0;
      const Bounds counters = rising ? Bounds{begin.low, end.high - 1} : Bounds{end.low + 1, begin.high};
      const LoopReductions found = *reductions_of(source(), *loop);
      // A lane takes its cells in rising order, on which a search's ties depend.
      const bool in_order = loop->step() == 1 || (loop->step() == -1 && found.searches.empty());
      if (!in_order || !runs_straight(*loop) || counters.low < 0 || counters.high < 1 || counters.high >= kLongestRow)
        continue;
      row_loops_.emplace(loop, found);
      row_ = std::max(row_, counters.high + 1);
    }
  }

  void share(const Instruction& loop, const LoopReductions& found) {
    found_ = found;
    uncompensated_ = found_.take_compensations();
    if (lanes_.count > 1) {
      start_partial_result(found_, invocation(builder()) / lanes_.stride % lanes_.count);
      for (Search& search : found_.searches) {
        search.found_at = builder().add_slot({.type = Type::u32});
        search.companions.insert(search.companions.begin(), *search.found_at);
      }
    }
    counter_ = term(builder(), builder().cell(*placement_.row_axis));
    replace(loop.result, counter_.value);
    const auto body = [&] { rewrite_region(loop.regions[0]); };
    builder().for_(counter_.value, builder().grid(*placement_.row_axis), 1, [&](Value, Label) {
      const Term runs = runs_in_this_cell(loop);
      runs.known() == 1 ? body() : builder().if_(runs.value, body);
    });
    if (lanes_.count > 1) join_lanes(builder(), found_, lanes_, device_, JoinRuns::once);
    found_ = {};
    uncompensated_.clear();
  }

  Term runs_in_this_cell(const Instruction& loop) {
    const Term begin = counter_.with(mapped(loop.operands[0]));
    const Term end = counter_.with(mapped(loop.operands[1]));
    const Term first = loop.step() > 0 ? begin : end + 1;
    const Term beyond = loop.step() > 0 ? end : begin + 1;
    const Term always = counter_.with(builder().boolean(true));
    const Term has_begun = first.known() == 0 ? always : first <= counter_;
    return has_begun & (beyond.known() == static_cast<double>(row_) ? always : counter_ < beyond);
  }

  /// The lanes break a search's ties by the iterations of their finds.
  void note_finds(std::uint32_t stored_slot) {
    for (const Search& search : found_.searches) {
      if (search.slot != stored_slot || !search.found_at) continue;
      const Term earlier = counter_.with(builder().load(*search.found_at));
      const Term iteration = counter_.to(Type::u32) + 1;
      builder().store(*search.found_at, select(counter_.with(mapped(search.better)), iteration, earlier).value);
    }
  }

  Placement placement_;
  DeviceModel device_;
  LaneLayout lanes_{.pairwise = true};
  std::int64_t row_ = 1;
  std::map<const Instruction*, LoopReductions> row_loops_;
  LoopReductions found_;  ///< Of the loop that is being written.
  /// All of a row's terms are added in pairs, so even the longest row needs no record of the errors.
  std::vector<CompensatedSum> uncompensated_;
  Term counter_;
};

}  // namespace

Kernel place_stage(const Kernel& kernel, const Placement& placement, const Schedule& shape, const DeviceModel& device) {
  Kernel placed = placement.row_axis ? StagePlacer(kernel, placement, shape, device).run() : kernel;
  return has_loops(placed.body) ? promote_slots(unroll_within(placed, kStencilLoops)) : placed;
}

bool is_row_loop(const Dependence& kernel, const Placement& placement, const Instruction& instruction) {
  if (instruction.op != Op::for_ || !placement.row_axis || kernel.parent(instruction) != nullptr) return false;
  const Instruction& begin = kernel.definition(instruction.operands[0]);
  return begin.op == Op::cell && begin.axis() == *placement.row_axis;
}

}  // namespace polykern::gpu
