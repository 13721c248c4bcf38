// Unroll and jam along y: makes one run compute the cells of a stack of rows, so that what the rows share is read once.
// It is to be run for each y that is a multiple of their number.
//
//                                   %next = add %y, (min 1, (height - 1 - %y))
//   emit out0.0, f(%y)      =>      emit out0.0, f(%y);  emit out0.1, f(%next)
//                                   emit out1.0, %y;     emit out1.1, (%next, or -1 if it repeats %y)
#include "backends/cpu/schedule/tiles/passes.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "ir/transform/coarsen.hpp"
#include "ir/transform/simplify/passes.hpp"

namespace polykern::cpu {

using namespace ir;

namespace {

bool is_straight(const Region& region) {
  return std::ranges::none_of(region, [](const Instruction& next) { return info(next.op).effect == Effect::control; });
}

Value top_of_stack(Builder& b, std::int32_t rows) {
  return b.apply(Op::min, {b.cell(1), b.apply(Op::sub, {b.grid(1), b.i32(rows)})});
}

class Staggerer : public Coarsener {
 public:
  Staggerer(const Kernel& kernel, Builder& builder, std::vector<Cell> cells, std::int32_t lag)
      : Coarsener(kernel, builder, std::move(cells)), lag_(lag) {}

  /// After `compute`: a cell's reads that follow x, outside branches and loops.
  [[nodiscard]] std::vector<Value> taps(std::size_t cell) const {
    std::vector<Value> found;
    for (const Instruction& top : source().body) {
      if (is_tap(top)) found.push_back(mapped(cell, top.result));
    }
    return found;
  }

 protected:
  void jam(const Instruction& instruction, const Members& members) override {
    const Instruction* parent = patterns().parent(instruction);
    const Region& region = parent != nullptr ? parent->regions.front() : source().body;
    const bool lags = parent == nullptr && lag_ != 0;
    if (!lags && (parent == nullptr || parent->op != Op::for_ || !is_straight(region))) {
      return Coarsener::jam(instruction, members);
    }
    if (&instruction != &region.front()) return;
    // Without a lag, one row's iteration comes after the other's, so that few values are alive at once.
    std::multimap<std::int64_t, std::pair<const Instruction*, std::size_t>> by_time;
    for (const std::size_t row : members) {
      for (std::int64_t time = lags ? lag_ * static_cast<std::int64_t>(row) : 0; const Instruction& next : region) {
        if (lags && is_tap(next)) ++time;
        by_time.insert({time, {&next, row}});
      }
    }
    for (const auto& [time, due] : by_time) Coarsener::jam(*due.first, {due.second});
  }

 private:
  [[nodiscard]] bool is_tap(const Instruction& instruction) const {
    return instruction.op == Op::read && (patterns().axes(instruction.result) & kAlongX) != 0;
  }

  std::int32_t lag_;
};

}  // namespace

Overlap overlap_of_rows(const Kernel& kernel) {
  // The reads of two rows become the outputs of a kernel, in which equal ones end up as one value.
  Builder b(kernel);
  const Value top = top_of_stack(b, 2);
  const Value next = b.apply(Op::add, {top, b.i32(1)});
  Staggerer pair(kernel, b, {{{b.cell(0), top, b.cell(2)}}, {{b.cell(0), next, b.cell(2)}}}, 0);
  pair.compute();
  for (const std::uint32_t row : {0U, 1U}) {
    for (std::uint32_t place = 0; const Value tap : pair.taps(row)) b.emit(row, place++, tap);
  }

  Overlap found;
  std::map<std::uint32_t, std::int32_t> places;
  std::map<std::int32_t, std::int32_t> counts;
  const Kernel both = use_ranges(std::move(b).finish());
  for (const Instruction& emit : both.body) {
    if (emit.op != Op::emit) continue;
    const std::uint32_t tap = emit.operands[0].id;
    if (emit.output() == 0) {
      places[tap] = found.reads++;
    } else if (places.contains(tap)) {
      ++counts[places[tap] - static_cast<std::int32_t>(emit.component())];
    }
  }
  for (const auto& [lag, count] : counts) {
    if (count > found.shared) found = {found.reads, count, lag};
  }
  return found;
}

Kernel unroll_and_jam(const Kernel& kernel, std::int32_t rows, std::int32_t lag) {
  Builder b(kernel);
  const auto count = static_cast<std::uint32_t>(rows);
  const auto row_output = static_cast<std::uint32_t>(kernel.outputs.size());
  for (Output& output : b.outline().outputs) output.cell_shape = {count * output.components()};
  b.outline().outputs.push_back({Element::i32, {count}});

  const bool divides = kernel.grid[1].fixed() && kernel.grid[1].low % rows == 0;
  const auto place = [&](Value row) -> std::pair<Value, Value> {
    if (lag != 0) {
      const Value y = b.apply(Op::add, {top_of_stack(b, rows), row});
      return {y, divides ? b.boolean(true) : b.apply(Op::le, {b.cell(1), y})};
    }
    if (divides) return {b.apply(Op::add, {b.cell(1), row}), b.boolean(true)};
    if (b.constant_of(row)->bits == 0) return {b.cell(1), b.boolean(true)};
    const Value room = b.apply(Op::sub, {b.apply(Op::sub, {b.grid(1), b.i32(1)}), b.cell(1)});
    return {b.apply(Op::add, {b.cell(1), b.apply(Op::min, {room, row})}), b.apply(Op::le, {row, room})};
  };
  std::vector<Cell> cells;
  for (std::int32_t row = 0; row < rows; ++row) {
    const auto [y, wanted] = place(b.i32(row));
    cells.push_back({{b.cell(0), y, b.cell(2)}});
    b.emit(row_output, static_cast<std::uint32_t>(row), b.select(wanted, y, b.i32(-1)));
  }
  for (const auto& [row, output, component, value] : Staggerer(kernel, b, std::move(cells), lag).compute()) {
    b.emit(output, (static_cast<std::uint32_t>(row) * kernel.outputs[output].components()) + component, value);
  }
  // Ranges have spared each row other clamps and checks, so the rows' reads look alike only once ranges are used again.
  const Kernel stacked = std::move(b).finish();
  return remove_dead(lag != 0 ? use_ranges(stacked) : stacked);
}

}  // namespace polykern::cpu
