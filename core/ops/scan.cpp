#include "core/ops/scan.hpp"

#include <polykern/operations.hpp>

#include "core/ops/common/work_group.hpp"
#include "core/ops/layout.hpp"
#include "core/ops/reductions.hpp"
#include "core/process/api_scope.hpp"

namespace polykern {
namespace core::ops {
namespace {

/// What one level of a sum covers with all its lanes.
constexpr std::int32_t kGroupTile = kTree * kTrees * kLanes;
/// The neighbours that an invocation adds up by itself.
constexpr std::int32_t kRun = 8;
/// A cell adds up all of its tile that lies before it, so this is short.
constexpr std::int32_t kCellTile = 2 * kTree;
/// Shorter rows would leave most of a GPU's group idle.
constexpr std::int64_t kShortestGroupRow = 64;

/// Of the rows, and the exclusive sums of their tiles if there are several.
struct ScanByCells {
  Element result;
  bool exclusive;

  void operator()(KernelWriter& writer) const {
    writer.builder().outline().relaxed = false;
    const Term x = writer.cell(0);
    const Term tile = x / kCellTile;
    const SlotVariable total(writer.constant(value_type(result), 0));
    writer.for_(writer.whole(0), (x % kCellTile) + (exclusive ? 0 : 1), [&](Term step) {
      total.set(total.get() + writer.read(0, {writer.cell(1), (tile * kCellTile) + step}, true).to(value_type(result)));
    });
    const Term own = total.get();
    writer.emit(result, writer.arguments() > 1 ? writer.read(1, {writer.cell(1), tile}, true) + own : own);
  }
};

/// The same, but each tile has `kLanes` sums, of which the first says where it starts.
struct ScanByGroups {
  Element result;
  std::uint8_t invocations;
  bool exclusive;

  void operator()(KernelWriter& writer) const {
    writer.builder().outline().relaxed = false;
    WorkGroup group(writer, invocations, kGroupTile, {result});
    const Term zero = writer.constant(value_type(result), 0);
    const Term earlier = writer.arguments() > 1 ? writer.read(1, {group.row(), group.tile() * kLanes}, true) : zero;
    const SlotVariable within(zero);

    const std::int32_t stretch = invocations * kRun;
    const Term begin = group.tile() * kGroupTile;
    const Term count = lesser(writer.grid(0) - begin, kGroupTile);
    const auto run_stretch = [&](Term iteration, bool whole) {
      const Term first = begin + (iteration * stretch) + (group.invocation() * kRun);
      Terms sums{zero};
      for (std::int32_t step = 0; step < kRun; ++step) {
        const Term element = writer.read(0, {group.row(), first + step}, whole).to(zero.type());
        sums.push_back(step > 0 ? sums.back() + element : element);
      }
      const auto [before, total] = group.add_up(sums.back());
      const Term start = earlier + (within.get() + before);
      within.set(within.get() + total);
      for (std::int32_t step = 0; step < kRun; ++step) {
        const Term sum = start + sums[static_cast<std::size_t>(step) + (exclusive ? 0 : 1)];
        const auto put = [&] { group.put(0, first + step, sum); };
        whole ? put() : writer.if_(first + step < writer.grid(0), put);
      }
    };
    writer.for_(writer.whole(0), count / stretch, [&](Term iteration) { run_stretch(iteration, true); });
    writer.if_(unequal(count % stretch, 0), [&] { run_stretch(count / stretch, false); });
  }
};

/// Whether the step from the running sum before this one wrapped round.
struct Wrapped {
  bool exclusive;

  void operator()(KernelWriter& writer) const {
    const Term sum = writer.read(1, {writer.cell(1), writer.cell(0)});
    const Term added = writer.read(0, {writer.cell(1), writer.cell(0) - (exclusive ? 1 : 0)}).to(sum.type());
    const Term before = sum - added;
    writer.emit(Element::i32, select(select(added < 0, before < sum, sum < before), writer.whole(1), 0));
  }
};

}  // namespace

Tensor scan_rows(const RoutineRunner& run, const Tensor& rows, bool exclusive, Fold how) {
  const Shape& shape = rows.shape();
  const bool by_groups = run.invocations() > 0 && most_lanes(shape[1], 1) == kLanes &&
                         (run.invocations() == 1 || shape[1] >= kShortestGroupRow);
  RoutineCall call{shape, {rows}};
  if (shape[1] > (by_groups ? kGroupTile : kCellTile)) {
    const std::vector<Tensor> parts{reshape(rows, {shape[0], shape[1], 1})};
    const Tensor sums = by_groups ? fold_once(run, how, parts, kLanes).front()
                                  : fold_once(run, how, parts, 1, kCellTile / kTree).front();
    call.arguments.emplace_back(scan_rows(run, reshape(sums, {shape[0], sums.shape()[1]}), true, how));
  }
  const Element result = element_of(how == Fold::sum ? widened(rows.dtype()) : summed(rows.dtype()));
  if (!by_groups) return run(ScanByCells{result, exclusive}, call);
  return run(ScanByGroups{result, static_cast<std::uint8_t>(run.invocations()), exclusive}, call);
}

}  // namespace core::ops

Tensor scan(const Tensor& tensor, const ScanOptions& options) {
  const core::ApiScope scope;
  using namespace core::ops;
  const Along along("scan", tensor.shape(), options.axis);
  require_size("scan", "the number of elements in a row", along.length, 0);
  const auto checked = [exclusive = options.exclusive](const Tensor& rows) {
    const RoutineRunner run({rows});
    Tensor sums =
        run.by_capability([&](const RoutineRunner& one) { return scan_rows(one, rows, exclusive, Fold::wide_sum); });
    if (may_overflow(rows.dtype(), rows.shape()[1])) {
      require_no_overflow("scan", run(Wrapped{exclusive}, {rows.shape(), {rows, sums}}), sums.dtype());
    }
    return sums;
  };
  return on_rows(tensor, along, options.axis ? tensor.shape() : Shape{along.length},
                 [&](const Tensor& rows) { return as_one_step(rows, rows.shape(), summed(rows.dtype()), checked); });
}

}  // namespace polykern
