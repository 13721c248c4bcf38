// Packing: moves values that come from inputs into a panel, where a helper lays them out in the order in which the
// cells want them. Conversions, bounds checks and whatever else a value needs are then done once for all the cells that
// share it.
//
//                                   helper, cell (%i, %j):   emit (read in1[%x0 + %i, %chunk_begin + %j])
//   for %k {                        for %k {
//     %b = read in1[%x, %k]   =>      %b = read panel[%k - %chunk_begin, %x - %x0]
#include "backends/cpu/schedule/tiles/passes.hpp"

#include <algorithm>

#include "backends/cpu/schedule/tiles/helper_writer.hpp"
#include "ir/analysis/access_patterns.hpp"
#include "ir/analysis/recomputable.hpp"
#include "ir/transform/iterations.hpp"
#include "ir/transform/scratch.hpp"
#include "ir/transform/simplify/passes.hpp"

namespace polykern::cpu {

using namespace ir;

namespace {

/// The elements in a cache line.
constexpr std::int32_t kLine = 16;
/// Each panel takes its share of the cache.
constexpr std::size_t kMaxPanels = 4;

std::int64_t constant_bound(const Instruction& loop, std::size_t end, const std::vector<const Instruction*>& defined) {
  return defined[loop.operands[end].id]->constant().integer();
}

/// What a panel holds, and where.
struct PanelLayout {
  std::array<Coverage, 3> extents{};
  std::array<std::int32_t, 2> size{};
  const Instruction* loop = nullptr;
  std::int32_t first_counter = 0;  ///< Of a loop that the panel holds whole.
};

PanelLayout layout_of(const TiledKernel& tiled, const PanelValues& packed, Coverage across, Coverage down) {
  PanelLayout layout{.extents = {across, down, Coverage::whole}};
  const std::vector<const Instruction*> defined = definitions(tiled.cells);
  if (packed.counter) layout.loop = defined[packed.counter.id];
  std::int32_t all_iterations = 0;
  if (down == Coverage::whole) {
    layout.first_counter = static_cast<std::int32_t>(constant_bound(*layout.loop, 0, defined));
    all_iterations = static_cast<std::int32_t>(constant_bound(*layout.loop, 1, defined) - layout.first_counter);
  }
  const std::array sizes{all_iterations, tiled.shape.columns, tiled.shape.rows, tiled.shape.iterations};
  layout.size = {sizes.at(static_cast<std::size_t>(across)), sizes.at(static_cast<std::size_t>(down))};
  return layout;
}

/// An odd number of lines, so that a walk down the panel visits every set of the cache.
std::int32_t pitch_for(std::int32_t width) { return (((width + kLine - 1) / kLine) | 1) * kLine; }

class PanelWriter : public HelperWriter {
 public:
  PanelWriter(const TiledKernel& tiled, const std::vector<Value>& values, const PanelLayout& layout)
      : HelperWriter(tiled, {pitch_for(layout.size[0]), layout.size[1], 1}, layout.extents),
        values_(values),
        layout_(layout),
        recomputable_(tiled.cells, layout.loop) {}

 protected:
  void rewrite_region(const Region& body) override {
    take(body, true);
    for (const Value value : values_) emit_scratch(builder(), mapped(value));
  }

 private:
  /// An index is known to be in range only where the cells are sure to read it.
  void take(const Region& region, bool surely_runs) {
    for (const Instruction& instruction : region) {
      if (&instruction == layout_.loop) {
        replace(instruction.result, counter());
        take(instruction.regions[0], surely_runs && runs_straight(instruction));
      } else if (instruction.result && recomputable_.contains(instruction.result)) {
        Instruction moved = instruction;
        if (!surely_runs) moved.forget_ranges();
        rewrite(moved);
      } else {
        for (const Region& nested : instruction.regions) take(nested, false);
      }
    }
  }

  Value counter() {
    Builder& b = builder();
    if (layout_.extents[1] == Coverage::whole) return b.apply(Op::add, {b.cell(1), b.i32(layout_.first_counter)});
    return b.apply(Op::add, {scalar(TileScalar::chunk_begin), along(Coverage::iterations)});
  }

  const std::vector<Value>& values_;
  const PanelLayout& layout_;
  Recomputable recomputable_;
};

class PanelReader : public Rewriter {
 public:
  PanelReader(const TiledKernel& tiled, const std::vector<Value>& values, const PanelLayout& layout)
      : Rewriter(tiled.cells), tiled_(tiled), values_(values), layout_(layout) {}

 protected:
  void rewrite(const Instruction& instruction) override {
    const auto found = std::ranges::find(values_, instruction.result);
    if (found == values_.end()) return copy(instruction);
    const std::uint32_t panel = tiled_.helpers.back().first_panel + static_cast<std::uint32_t>(found - values_.begin());
    replace(instruction.result,
            read_scratch(builder(), panel, {place(layout_.extents[0]), place(layout_.extents[1]), builder().i32(0)}));
  }

 private:
  Value place(Coverage extent) {
    Builder& b = builder();
    if (extent == Coverage::columns || extent == Coverage::rows)
      return within_band(b, tiled_, extent == Coverage::columns ? 0 : 1);
    const Value first =
        extent == Coverage::whole ? b.i32(layout_.first_counter) : b.scalar(tiled_.index_of(TileScalar::chunk_begin));
    return b.apply(Op::sub, {mapped(layout_.loop->result), first});
  }

  const TiledKernel& tiled_;
  const std::vector<Value>& values_;
  const PanelLayout& layout_;
};

bool strides_along_x(const Instruction& read, const AccessPatterns& patterns) {
  const Stride across = patterns.along_axis(read, 0);
  return across.kind == Stride::Kind::strided && !across.dense();
}

}  // namespace

PanelValues shared_in_loop(const Kernel& kernel, std::uint32_t axis) {
  const Instruction& loop = *leading_loop(kernel);
  const AccessPatterns patterns(kernel);
  const Recomputable recomputable(kernel, &loop);
  std::vector<bool> candidate(kernel.value_count);
  std::vector<Value> last;
  bool gains = false;
  walk(loop.regions[0], [&](const Instruction& instruction) {
    const Value result = instruction.result;
    const auto is_candidate = [&](Value operand) { return candidate[operand.id]; };
    if (result && recomputable.contains(result) && fits_panel(result.type) && patterns.varies_in(loop, result) &&
        (patterns.axes(result) & (kAlongX | kAlongY)) == axis_bit(1 - axis)) {
      candidate[result.id] = instruction.op == Op::read || std::ranges::any_of(instruction.operands, is_candidate);
      return;
    }
    for (const Value operand : instruction.operands) {
      if (!is_candidate(operand) || std::ranges::find(last, operand) != last.end()) continue;
      last.push_back(operand);
      const Instruction& maker = patterns.definition(operand);
      gains |= axis == 1 || maker.op != Op::read || !needs_no_check(maker) ||
               size_of(kernel.inputs[maker.input()].element) != 4 || !patterns.along_loop(maker, loop).dense();
    }
  });
  return gains && last.size() <= kMaxPanels ? PanelValues{last, loop.result} : PanelValues{};
}

PanelValues transposable_reads(const Kernel& kernel) {
  const AccessPatterns patterns(kernel);
  PanelValues packed;
  for (const Instruction* read : patterns.transposed_reads()) {
    if (fits_panel(read->result.type) && strides_along_x(*read, patterns)) packed.values.push_back(read->result);
  }
  return packed.values.size() <= kMaxPanels ? packed : PanelValues{};
}

PanelValues reread_rows(const Kernel& kernel, std::int64_t most_iterations) {
  const AccessPatterns patterns(kernel);
  const std::vector<const Instruction*> defined = definitions(kernel);
  const auto is_constant = [&](Value bound) { return defined[bound.id]->op == Op::constant; };
  PanelValues packed;
  walk(kernel.body, [&](const Instruction& loop) {
    if (!packed.values.empty() || loop.op != Op::for_ || loop.step() != 1 || loop.result.type != Type::i32) return;
    const Instruction* outer = patterns.parent(loop);
    if (outer == nullptr || outer->op == Op::if_ || !std::ranges::all_of(loop.operands, is_constant)) return;
    const std::int64_t iterations = constant_bound(loop, 1, defined) - constant_bound(loop, 0, defined);
    if (iterations < 1 || iterations > most_iterations) return;
    const Recomputable recomputable(kernel, &loop);
    packed.counter = loop.result;
    for (const Instruction& read : loop.regions[0]) {
      if (read.op != Op::read || !recomputable.contains(read.result) || !fits_panel(read.result.type)) continue;
      if (strides_along_x(read, patterns) && packed.values.size() < kMaxPanels) packed.values.push_back(read.result);
    }
  });
  return packed;
}

TiledKernel pack_panels(TiledKernel tiled, const PanelValues& packed, Coverage across, Coverage down) {
  const PanelLayout layout = layout_of(tiled, packed, across, down);
  tiled.add(remove_dead(PanelWriter(tiled, packed.values, layout).run()), layout.extents);
  tiled.cells = remove_dead(PanelReader(tiled, packed.values, layout).run());
  return tiled;
}

}  // namespace polykern::cpu
