// Vectorises a reduction: its iterations are shared among neighbouring cells of a helper, which a vector's lanes then
// run side by side. A second helper joins their parts. What the cells of a row have in common is thereby computed once
// for the row.
//
//                                           parts, cell (%lane, %i):  for %t = 0, 1000 step 8 {
//   for %k = 0, 1000 {                                                  $0 += read in0[%x0 + %i, %t + %lane] }
//     $0 += read in0[%x, %k]       =>       totals, cell (%i):        parts[%i, 0] + ... + parts[%i, 7]
//   }                                       cells:                    $0 += totals[%x - %x0]
#include "backends/cpu/schedule/tiles/passes.hpp"

#include <algorithm>
#include <utility>

#include "backends/cpu/schedule/tiles/helper_writer.hpp"
#include "ir/analysis/reductions.hpp"
#include "ir/transform/accurate_sums.hpp"
#include "ir/transform/join_reductions.hpp"
#include "ir/transform/scratch.hpp"
#include "ir/transform/simplify/passes.hpp"

namespace polykern::cpu {

using namespace ir;

namespace {

/// The parts that one iteration of the joining loop reads, which lie side by side in memory.
constexpr std::int32_t kJoinedAtOnce = 4;

/// The one loop in this one, if all else there only computes values and hands variables on. No term is then joined
/// outside the inner loop, where every lane would join it.
const Instruction* sole_inner_loop(const Instruction& loop, const std::vector<const Instruction*>& defined) {
  const Instruction* inner = nullptr;
  for (const Instruction& instruction : loop.regions[0]) {
    if (instruction.op == Op::for_ && inner == nullptr) {
      inner = &instruction;
    } else if (instruction.op == Op::store ? defined[instruction.operands.back().id]->op != Op::load
                                           : !instruction.result || !instruction.regions.empty()) {
      return nullptr;
    }
  }
  return inner;
}

/// A lane starts a reduction from the identity. It starts a search from what the cell has, and notes the iteration of
/// each find, counted from 1. The outputs are the loop's variables, and then those numbers. A compensated sum gives
/// one.
class PartsWriter : public HelperWriter {
 public:
  PartsWriter(const TiledKernel& tiled, LoopReductions found, std::array<std::int32_t, 3> grid,
              std::array<Coverage, 3> extents)
      : HelperWriter(tiled, grid, extents),
        found_(std::move(found)),
        loop_(*loop_to_vectorize(tiled.cells)),
        lanes_(grid[0]) {
    while (found_at_.size() < found_.searches.size()) found_at_.push_back(builder().add_slot({Type::u32}));
  }

 protected:
  void rewrite_region(const Region& region) override {
    if (&region != &source().body) return Rewriter::rewrite_region(region);
    Builder& b = builder();
    const Instruction& loop = *leading_loop(source());
    std::for_each(region.data(), &loop, [&](const Instruction& before) { rewrite(before); });
    for (const Reduction& reduction : found_.reductions) b.store(reduction.slot, b.constant(reduction.identity));
    rewrite(loop);
    for (const CompensatedSum sum : found_.take_compensations()) b.store(sum.total, total_of(b, sum).value);
    for (const std::uint32_t slot : found_.variables()) emit_scratch(b, b.load(slot));
    for (const std::uint32_t slot : found_at_) emit_scratch(b, b.load(slot));
  }

  void rewrite(const Instruction& instruction) override {
    if (&instruction == &loop_) return share_iterations();
    HelperWriter::rewrite(instruction);
    if (!iteration_ || instruction.op != Op::store) return;
    const auto search = std::ranges::find(found_.searches, instruction.slot(), &Search::slot);
    if (search == found_.searches.end()) return;
    const std::uint32_t slot = found_at_[static_cast<std::size_t>(search - found_.searches.begin())];
    builder().store(slot, builder().select(mapped(search->better), iteration_, builder().load(slot)));
  }

 private:
  void share_iterations() {
    Builder& b = builder();
    const Value begin = mapped(loop_.operands[0]);
    const Value end = b.apply(Op::max, {begin, mapped(loop_.operands[1])});
    const Value count = b.convert(Type::u32, b.apply(Op::sub, {end, begin}));
    const Value rest = b.convert(Type::i32, b.apply(Op::rem, {count, b.constant(Type::u32, lanes_)}));
    const Value whole_end = b.apply(Op::sub, {end, rest});
    const auto iteration = [&](Value first, Label label) {
      const Value counter = b.apply(Op::add, {first, b.cell(0)});
      iteration_ = b.apply(Op::add, {b.convert(Type::u32, b.apply(Op::sub, {counter, begin})), b.u32(1)});
      replace(loop_.result, counter);
      replace_label(loop_.label(), label);
      rewrite_region(loop_.regions[0]);
    };
    b.for_(begin, whole_end, lanes_, iteration);
    if (b.constant_of(rest) == Constant{Type::i32, 0}) return;
    // A loop of one iteration or none, since the body may hold a `continue_`.
    const Value once = b.select(b.apply(Op::lt, {b.cell(0), rest}), b.i32(1), b.i32(0));
    b.for_(b.i32(0), once, 1, [&](Value /*zero*/, Label label) { iteration(whole_end, label); });
  }

  LoopReductions found_;
  const Instruction& loop_;
  std::int32_t lanes_;
  std::vector<std::uint32_t> found_at_;
  Value iteration_;
};

/// The same reductions, with each variable numbered as the output of the parts that holds it.
LoopReductions by_output(LoopReductions found) {
  std::uint32_t output = 0;
  auto found_at = static_cast<std::uint32_t>(found.variables().size());
  for (Reduction& reduction : found.reductions) reduction.slot = output++;
  for (Search& search : found.searches) {
    search.slot = output++;
    for (std::uint32_t& companion : search.companions) companion = output++;
    search.found_at = search.companions.emplace_back(found_at++);
  }
  return found;
}

/// Slot n holds what has been joined so far of output n of the parts. The first `accurate` of them are compensated
/// sums.
Kernel totals_of(const TiledKernel& tiled, const LoopReductions& found, std::size_t accurate) {
  const HelperKernel& parts = tiled.helpers.back();
  const auto& [lanes, columns, rows] = parts.kernel.grid;
  Builder b({.grid = {columns, rows, Bounds::exactly(1)},
             .inputs = tiled.cells.inputs,
             .scalars = tiled.cells.scalars,
             .relaxed = false});
  const auto part = [&](std::uint32_t output, Value lane) {
    return read_scratch(b, parts.first_panel + output, {lane, b.cell(0), b.cell(1)});
  };
  for (const Output& output : parts.kernel.outputs) {
    const std::uint32_t slot = b.add_slot({value_type(output.element)});
    b.store(slot, slot < found.reductions.size() ? b.constant(found.reductions[slot].identity) : part(slot, b.i32(0)));
  }
  std::vector<CompensatedSum> sums;
  sums.reserve(accurate);
  for (std::uint32_t output = 0; output < accurate; ++output) sums.push_back({output, b.add_slot({Type::f32})});
  LoopReductions others = by_output(found);
  others.reductions.erase(others.reductions.begin(), others.reductions.begin() + std::ssize(sums));
  b.for_(b.i32(0), b.constant(Constant::of_integer(Type::i32, lanes.low)), kJoinedAtOnce, [&](Value first, Label) {
    const auto part_at = [&](std::uint32_t output, std::int32_t next) {
      return term(b, part(output, b.apply(Op::add, {first, b.i32(next)})));
    };
    for (std::int32_t next = 0; next < kJoinedAtOnce; ++next)
      join_into_variables(b, others, [&](std::uint32_t output) { return part_at(output, next); });
    for (const CompensatedSum sum : sums) {
      PairwiseSum few;
      for (std::int32_t next = 0; next < kJoinedAtOnce; ++next) few.add(part_at(sum.total, next));
      add_compensated(sum, few.total());
    }
  });
  for (const CompensatedSum sum : sums) b.store(sum.total, total_of(b, sum).value);
  b.outline().outputs = parts.kernel.outputs;
  b.outline().outputs.resize(found.variables().size());
  for (std::uint32_t slot = 0; slot < b.outline().outputs.size(); ++slot) b.emit(slot, 0, b.load(slot));
  return remove_dead(std::move(b).finish());
}

class TotalsReader : public Rewriter {
 public:
  TotalsReader(const TiledKernel& tiled, const LoopReductions& found)
      : Rewriter(tiled.cells), tiled_(tiled), found_(found), loop_(leading_loop(tiled.cells)) {}

 protected:
  void rewrite(const Instruction& instruction) override {
    if (&instruction != loop_) return copy(instruction);
    Builder& b = builder();
    const HelperKernel& totals = tiled_.helpers.back();
    const auto place = [&](std::uint32_t axis) {
      return totals.kernel.grid.at(axis).high > 1 ? within_band(b, tiled_, axis) : b.i32(0);
    };
    for (std::uint32_t output = 0; const std::uint32_t slot : found_.variables()) {
      const Value total = read_scratch(b, totals.first_panel + output, {place(0), place(1), b.i32(0)});
      b.store(slot,
              output < found_.reductions.size() ? b.apply(found_.reductions[output].op, {b.load(slot), total}) : total);
      ++output;
    }
  }

 private:
  const TiledKernel& tiled_;
  const LoopReductions& found_;
  const Instruction* loop_;
};

}  // namespace

const Instruction* loop_to_vectorize(const Kernel& kernel) {
  const Instruction* loop = leading_loop(kernel);
  if (loop == nullptr) return nullptr;
  const std::optional<LoopReductions> found = reductions_of(kernel, *loop);
  const auto is_word = [&](std::uint32_t slot) { return fits_panel(kernel.slots[slot].type); };
  if (!found || found->variables().empty() || !std::ranges::all_of(found->variables(), is_word)) return nullptr;

  const std::vector<const Instruction*> defined = definitions(kernel);
  while (const Instruction* inner = found->searches.empty() ? sole_inner_loop(*loop, defined) : nullptr) {
    const std::optional<LoopReductions> within = reductions_of(kernel, *inner);
    if (inner->step() != 1 || !within || !within->searches.empty()) break;
    loop = inner;
  }
  return loop->result.type == Type::i32 ? loop : nullptr;
}

Axes axes_within(const Instruction& loop, const Dependence& dependence) {
  Axes axes = dependence.flow(loop);
  walk(loop.regions[0], [&](const Instruction& instruction) {
    for (const Value operand : instruction.operands) axes |= dependence.axes(operand);
  });
  return axes;
}

TiledKernel vectorize_reduction(TiledKernel tiled, std::int32_t lanes) {
  const Instruction& loop = *leading_loop(tiled.cells);
  LoopReductions found = *reductions_of(tiled.cells, loop);
  const Axes axes = axes_within(loop, Dependence(tiled.cells));
  const Coverage across = (axes & kAlongX) != 0 ? Coverage::columns : Coverage::whole;
  const std::array grid{lanes, across == Coverage::columns ? tiled.shape.columns : 1, tiled.shape.rows};
  const std::array extents{Coverage::whole, across, Coverage::rows};

  tiled.add(remove_dead(PartsWriter(tiled, found, grid, extents).run()), extents);
  const std::size_t accurate = found.take_compensations().size();
  tiled.add(totals_of(tiled, found, accurate), {across, Coverage::rows, Coverage::whole});
  tiled.cells = remove_dead(TotalsReader(tiled, found).run());
  return tiled;
}

}  // namespace polykern::cpu
