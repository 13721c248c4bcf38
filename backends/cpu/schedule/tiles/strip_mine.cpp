// Strip mining: runs the leading loop a chunk of iterations at a time over a whole tile, so that what a chunk reads
// stays in the cache. Between chunks the loop's variables wait in the output. The iterations keep their order, so every
// result is the same.
//
//   store $0, 0                            store $0, 0
//                                          if %resumes { store $0, (read out0[%z, %y, %x, 0]) }
//   for %k = 0, 1000 { ... }       =>      for %k = %chunk_begin, %chunk_end { ... }
//   emit out0, (sqrt (load $0))            if %finishes { store $1, (sqrt (load $0)) } else { store $1, (load $0) }
//                                          emit out0, (load $1)
#include "backends/cpu/schedule/tiles/passes.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "backends/cpu/schedule/tiles/helper_writer.hpp"
#include "ir/analysis/dependence.hpp"
#include "ir/analysis/ranges.hpp"
#include "ir/analysis/recomputable.hpp"
#include "ir/analysis/reductions.hpp"
#include "ir/transform/scratch.hpp"
#include "ir/transform/simplify/passes.hpp"

namespace polykern::cpu {

using namespace ir;

namespace {

class BoundsWriter : public HelperWriter {
 public:
  explicit BoundsWriter(const TiledKernel& tiled) : HelperWriter(tiled, {1, 1, 1}, {}) {}

 protected:
  void rewrite_region(const Region& body) override {
    const Instruction& loop = *leading_loop(source());
    const Recomputable recomputable(source());
    for (const Instruction& instruction : body) {
      if (instruction.result && recomputable.contains(instruction.result)) rewrite(instruction);
    }
    for (const Value bound : loop.operands) emit_scratch(builder(), mapped(bound));
  }
};

class StripMiner : public Rewriter {
 public:
  explicit StripMiner(const TiledKernel& tiled)
      : Rewriter(tiled.cells), tiled_(tiled), loop_(*leading_loop(tiled.cells)) {
    if (tiled.carry) carried_ = carried_slots(source(), loop_);
  }

 protected:
  void rewrite_region(const Region& region) override {
    if (&region != &source().body || !tiled_.carry) return Rewriter::rewrite_region(region);
    const auto after = region.begin() + (&loop_ - region.data()) + 1;
    const auto rewrite_one = [&](const Instruction& instruction) { rewrite(instruction); };
    std::for_each(region.begin(), after, rewrite_one);
    builder().if_(
        is_set(TileScalar::finishes), [&] { std::for_each(after, region.end(), rewrite_one); }, [&] { suspend(); });
    for (const auto& [place, slot] : results_) builder().emit(place.first, place.second, builder().load(slot));
  }

  void rewrite(const Instruction& instruction) override {
    Builder& b = builder();
    if (&instruction == &loop_) {
      if (tiled_.carry) b.if_(is_set(TileScalar::resumes), [&] { resume(); });
      const Value first = b.scalar(tiled_.index_of(TileScalar::chunk_begin));
      b.for_(first, b.scalar(tiled_.index_of(TileScalar::chunk_end)), 1, [&](Value counter, Label label) {
        replace(loop_.result, counter);
        replace_label(loop_.label(), label);
        rewrite_region(loop_.regions[0]);
      });
    } else if (instruction.op == Op::emit && tiled_.carry) {
      const std::uint32_t slot = b.add_slot({instruction.operands[0].type});
      results_[{instruction.output(), instruction.component()}] = slot;
      b.store(slot, mapped(instruction.operands[0]));
    } else {
      copy(instruction);
    }
  }

 private:
  Value is_set(TileScalar flag) {
    return builder().apply(Op::ne, {builder().scalar(tiled_.index_of(flag)), builder().i32(0)});
  }

  Value with_type(Type type, Value value) {
    return builder().cast(is_float(type) == is_float(value.type) ? Op::convert : Op::bitcast, type, value);
  }

  void resume() {
    Builder& b = builder();
    const auto [outer, middle, inner] = axes_of(source().outputs[0]);
    for (std::int32_t component = 0; const std::uint32_t slot : carried_) {
      const Value held =
          b.read(*tiled_.carry, {b.cell(outer), b.cell(middle), b.cell(inner), b.i32(component++)}, Indices::in_range);
      b.store(slot, with_type(source().slots[slot].type, held));
    }
  }

  void suspend() {
    const Type type = value_type(source().outputs[0].element);
    for (std::uint32_t component = 0; const std::uint32_t slot : carried_) {
      builder().store(results_.at({0, component++}), with_type(type, builder().load(slot)));
    }
  }

  const TiledKernel& tiled_;
  const Instruction& loop_;
  std::set<std::uint32_t> carried_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> results_;  ///< Slots, by output and component.
};

}  // namespace

bool has_common_iterations(const Kernel& kernel) {
  const Instruction* loop = leading_loop(kernel);
  if (loop == nullptr || loop->result.type != Type::i32) return false;
  const Recomputable recomputable(kernel);
  const Dependence dependence(kernel);
  return std::ranges::all_of(loop->operands,
                             [&](Value bound) { return recomputable.contains(bound) && dependence.axes(bound) == 0; });
}

bool can_strip_mine(const Kernel& kernel) {
  if (!has_common_iterations(kernel) || kernel.outputs.empty()) return false;
  const Instruction& loop = *leading_loop(kernel);
  const auto is_word = [&](std::uint32_t slot) { return fits_panel(kernel.slots[slot].type); };
  bool stores_array = false;
  walk(loop.regions[0],
       [&](const Instruction& inner) { stores_array |= inner.op == Op::store && inner.index_count() > 0; });
  const std::set<std::uint32_t> carried = carried_slots(kernel, loop);
  return !stores_array && !jumps_to(loop.regions[0], Op::break_, loop.label()) &&
         std::ranges::all_of(carried, is_word) && size_of(kernel.outputs[0].element) == 4 &&
         carried.size() <= kernel.outputs[0].components();
}

TiledKernel strip_mine(TiledKernel tiled) {
  tiled.loop_bounds = remove_dead(BoundsWriter(tiled).run());
  tiled.loop_bounds->inputs.resize(tiled.own_inputs);

  Kernel& cells = tiled.cells;
  const Ranges ranges(cells);
  const Bounds begin = ranges.of(leading_loop(cells)->operands[0]);
  const Bounds end = ranges.of(leading_loop(cells)->operands[1]);
  const Bounds either{std::min(begin.low, end.low), std::max(begin.high, end.high)};
  const bool cuts = end.high - begin.low > tiled.shape.iterations && can_strip_mine(cells);
  cells.scalars[tiled.index_of(TileScalar::chunk_begin)].bounds = cuts ? either : begin;
  cells.scalars[tiled.index_of(TileScalar::chunk_end)].bounds = cuts ? either : end;
  if (cuts) {
    const Output& output = cells.outputs[0];
    tiled.carry = static_cast<std::uint32_t>(cells.inputs.size());
    const auto [outer, middle, inner] = axes_of(output);
    cells.inputs.push_back(
        {output.element,
         {cells.grid[outer], cells.grid[middle], cells.grid[inner], Bounds::exactly(output.components())}});
  }
  cells = remove_dead(StripMiner(tiled).run());
  return tiled;
}

}  // namespace polykern::cpu
