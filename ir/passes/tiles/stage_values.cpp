#include "ir/passes/tiles/stage_values.hpp"

#include <algorithm>
#include <utility>

#include "ir/passes/remove_dead.hpp"
#include "ir/passes/schedule/access_patterns.hpp"
#include "ir/passes/tiles/helper_writer.hpp"

namespace polykern::ir {
namespace {

/// The elements in a cache line.
constexpr std::int32_t kLine = 16;
/// Each panel takes its share of the cache.
constexpr std::size_t kMaxStaged = 4;

std::int32_t size_along(const TileShape& shape, Extent extent) {
  if (extent == Extent::turns) return shape.turns;
  return extent == Extent::columns ? shape.columns : shape.rows;
}

/// An odd number of lines, so that a walk down the panel visits every set of the cache.
std::int32_t pitch_for(std::int32_t width) { return (((width + kLine - 1) / kLine) | 1) * kLine; }

class PanelWriter : public HelperWriter {
 public:
  PanelWriter(const Tiled& tiled, const std::vector<Value>& values, std::array<Extent, 3> extents)
      : HelperWriter(tiled, {pitch_for(size_along(tiled.shape, extents[0])), size_along(tiled.shape, extents[1]), 1},
                     extents),
        values_(values) {}

 protected:
  void rewrite_region(const Region& body) override {
    const Instruction* loop = leading_loop(source());
    const std::vector<bool> closed = closed_values(source(), loop);
    for (const Instruction& top : body) {
      if (&top == loop) {
        replace(loop->result, builder().apply(Op::add, {scalar(TileScalar::first_turn), along(Extent::turns)}));
        const Region& turn = loop->regions[0];
        const bool whole = !jumps_to(turn, Op::break_, loop->target) && !jumps_to(turn, Op::continue_, loop->target);
        for (const Instruction& inner : turn) take(inner, closed, whole);
      } else {
        take(top, closed, true);
      }
    }
    for (const Value value : values_) give(mapped(value));
  }

 private:
  /// An index is known to be in range only where the cells are sure to read it.
  void take(const Instruction& instruction, const std::vector<bool>& closed, bool surely_runs) {
    for (const Region& nested : instruction.regions) {
      for (const Instruction& inner : nested) take(inner, closed, false);
    }
    if (!instruction.result || !closed[instruction.result.id]) return;
    Instruction moved = instruction;
    if (moved.op == Op::read && !surely_runs) moved.immediate = 0;
    rewrite(moved);
  }

  const std::vector<Value>& values_;
};

class PanelReader : public Rewriter {
 public:
  PanelReader(const Tiled& tiled, const std::vector<Value>& values)
      : Rewriter(tiled.cells), tiled_(tiled), values_(values) {}

 protected:
  void rewrite(const Instruction& instruction) override {
    const auto found = std::ranges::find(values_, instruction.result);
    if (found == values_.end()) return copy(instruction);
    const Helper& helper = tiled_.helpers.back();
    const std::uint32_t panel = helper.first_panel + static_cast<std::uint32_t>(found - values_.begin());
    replace(instruction.result,
            read_panel(builder(), panel, {place(helper.extents[0]), place(helper.extents[1]), builder().i32(0)}));
  }

 private:
  Value place(Extent extent) {
    if (extent != Extent::turns) return within_band(builder(), tiled_, extent == Extent::columns ? 0 : 1);
    const Value first = builder().scalar(tiled_.index_of(TileScalar::first_turn));
    return builder().apply(Op::sub, {mapped(leading_loop(source())->result), first});
  }

  const Tiled& tiled_;
  const std::vector<Value>& values_;
};

}  // namespace

std::vector<Value> shared_in_loop(const Kernel& kernel, std::uint32_t axis) {
  const Instruction& loop = *leading_loop(kernel);
  const AccessPatterns patterns(kernel);
  const std::vector<bool> closed = closed_values(kernel, &loop);
  std::vector<bool> candidate(kernel.value_count);
  std::vector<Value> last;
  bool gains = false;
  walk(loop.regions[0], [&](const Instruction& instruction) {
    const Value result = instruction.result;
    const auto is_candidate = [&](Value operand) { return candidate[operand.id]; };
    if (result && closed[result.id] && panel_element(result.type) && patterns.varies_in(loop, result) &&
        (patterns.axes(result) & (kAlongX | kAlongY)) == axis_bit(1 - axis)) {
      candidate[result.id] = instruction.op == Op::read || std::ranges::any_of(instruction.operands, is_candidate);
      return;
    }
    for (const Value operand : instruction.operands) {
      if (!is_candidate(operand) || std::ranges::find(last, operand) != last.end()) continue;
      last.push_back(operand);
      const Instruction& maker = patterns.definition(operand);
      gains |= axis == 1 || maker.op != Op::read || maker.immediate + 1 != 1U << maker.index_count() ||
               size_of(kernel.inputs[maker.target].element) != 4 || !patterns.along_loop(maker, loop).dense();
    }
  });
  return gains && last.size() <= kMaxStaged ? last : std::vector<Value>{};
}

std::vector<Value> transposed_reads(const Kernel& kernel) {
  const AccessPatterns patterns(kernel);
  const std::vector<bool> closed = closed_values(kernel, nullptr);
  std::vector<Value> reads;
  walk(kernel.body, [&](const Instruction& read) {
    if (read.op != Op::read || !closed[read.result.id] || !panel_element(read.result.type)) return;
    const Stride across = patterns.along_axis(read, 0);
    if (across.kind == Stride::Kind::strided && !across.dense() && patterns.along_axis(read, 1).dense()) {
      reads.push_back(read.result);
    }
  });
  return reads.size() <= kMaxStaged ? reads : std::vector<Value>{};
}

Tiled stage_values(Tiled tiled, const std::vector<Value>& values, Extent across, Extent down) {
  if (values.empty()) return tiled;
  const std::array extents{across, down, Extent::whole};
  tiled.add(remove_dead(PanelWriter(tiled, values, extents).run()), extents);
  tiled.cells = remove_dead(PanelReader(tiled, values).run());
  return tiled;
}

}  // namespace polykern::ir
