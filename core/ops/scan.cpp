#include "core/ops/scan.hpp"

#include <polykern/operations/arrays.hpp>
#include <polykern/operations/elementwise.hpp>
#include <polykern/operations/layout.hpp>

#include "core/ops/common/work_group.hpp"
#include "core/ops/layout/layout.hpp"
#include "core/ops/layout/views.hpp"
#include "core/ops/reduce/reductions.hpp"
#include "core/process/api_scope.hpp"
#include "ir/transform/accurate_sums.hpp"
#include "ir/transform/flatten_accesses.hpp"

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

/// Down the columns of [outer, length, inner], which stay where they are. A second argument has the exclusive sums of
/// the columns' tiles. Without it, a column is one tile.
struct ScanByColumns {
  /// As in a level of a sum with one lane.
  static constexpr std::int32_t kTile = kTree * kTrees;
  static constexpr std::int32_t kRowsAtOnce = 4;
  /// A core reads and writes this many columns as one run of memory.
  static constexpr std::int16_t kWidest = 1024;
  /// Leaves room to count past the last column in i32.
  static constexpr std::int32_t kMostColumns = INT32_MAX - (2 * kWidest);

  std::int16_t columns;  ///< For each invocation. It is 1 if a group has several.
  std::int16_t planes;   ///< The places on the outer axis that a group takes.
  std::uint8_t invocations;
  Element result;
  bool exclusive;
  bool compensates = false;

  /// The sums of an invocation's columns so far, and all that their additions rounded away.
  struct Totals {
    SlotArray sums;
    SlotArray lost;
  };

  /// Continues each column by so many rows.
  void add_rows(KernelWriter& writer, const Totals& totals, const Terms& corner, Term width, std::int32_t rows) const {
    ir::Builder& b = writer.builder();
    const Type type = value_type(result);
    writer.for_(writer.whole(0), width, [&](Term column) {
      const auto place = [&](std::int32_t row) { return Terms{corner[0], corner[1] + row, corner[2] + column}; };
      Terms sums{writer.constant(type, 0)};
      for (std::int32_t row = 0; row < rows; ++row) {
        const Term element = writer.read(0, place(row), true).to(type);
        sums.push_back(row > 0 ? sums.back() + element : element);
      }
      Term start = totals.sums.get(column);
      const Term after = start + sums.back();
      totals.sums.set(column, after);
      if (compensates) {
        const Term lost = totals.lost.get(column);
        totals.lost.set(column, lost + rounding_error(start, sums.back(), after));
        start = compensated(start, lost);
      }
      for (std::int32_t row = 0; row < rows; ++row) {
        const Terms at = place(row);
        const Term sum = start + sums[static_cast<std::size_t>(row) + (exclusive ? 0 : 1)];
        b.put(0, output_offset(b, 0, {at[2].value, at[1].value, at[0].value}, 0), sum.value);
      }
    });
  }

  void operator()(KernelWriter& writer) const {
    ir::Builder& b = writer.builder();
    b.outline().relaxed = false;
    const bool has_tiles = writer.arguments() > 1;
    const std::int32_t tile = has_tiles ? kTile : INT32_MAX;
    const WorkGroup group(writer, invocations, invocations * columns, {result});
    b.outline().group.tile[1] = static_cast<std::uint32_t>(tile);
    b.outline().group.tile[2] = static_cast<std::uint32_t>(planes);
    const Term left = lesser(group.tile() * (invocations * columns), kMostColumns) + group.invocation();
    const Term top = group.row() * tile;
    const Term front = writer.term(b.group(2)).to(Type::i32) * planes;
    const Term width = lesser(writer.grid(0) - left, columns);
    const Term height = lesser(writer.grid(1) - top, tile);

    const ir::Slot array{.type = value_type(result), .length = static_cast<std::uint32_t>(columns)};
    const Totals totals{{b, array}, {b, array}};
    const Term zero = writer.constant(array.type, 0);
    writer.for_(writer.whole(0), lesser(writer.grid(2) - front, planes), [&](Term plane) {
      const Term outer = front + plane;
      writer.for_(writer.whole(0), width, [&](Term column) {
        totals.sums.set(column, has_tiles ? writer.read(1, {outer, group.row(), left + column}, true) : zero);
        if (compensates) totals.lost.set(column, zero);
      });
      writer.for_(writer.whole(0), height / kRowsAtOnce, [&](Term run) {
        add_rows(writer, totals, {outer, top + (run * kRowsAtOnce), left}, width, kRowsAtOnce);
      });
      writer.for_(height - (height % kRowsAtOnce), height,
                  [&](Term row) { add_rows(writer, totals, {outer, top + row, left}, width, 1); });
    });
  }
};

/// Whether the step from the running sum before this one wrapped round.
struct Wrapped {
  bool exclusive;

  void operator()(KernelWriter& writer) const {
    const Term sum = writer.read(1, {writer.cell(2), writer.cell(1), writer.cell(0)});
    const Term added =
        writer.read(0, {writer.cell(2), writer.cell(1) - (exclusive ? 1 : 0), writer.cell(0)}).to(sum.type());
    const Term before = sum - added;
    writer.emit(Element::i32, select(select(added < 0, before < sum, sum < before), writer.whole(1), 0));
  }
};

/// Along the middle one of three axes.
Tensor scan_columns(const RoutineRunner& run, const Tensor& columns, bool exclusive) {
  constexpr std::int64_t kFewestSharedElements = 1 << 19;
  constexpr std::int16_t kFew = 32;
  const Shape& shape = columns.shape();
  ScanByColumns routine{1, 1, static_cast<std::uint8_t>(run.invocations()), element_of(summed(columns.dtype())),
                        exclusive};
  bool has_tiles = shape[1] > ScanByColumns::kTile;
  if (run.invocations() == 1) {
    routine.columns = shape[2] > kFew ? ScanByColumns::kWidest : kFew;
    routine.planes = shape[1] * shape[2] < ScanByColumns::kWidest ? kFew : 1;
    // Tiles cost a second pass over the elements, which pays only where most cores would otherwise stand idle.
    has_tiles = has_tiles && shape.count() > kFewestSharedElements &&
                3 * shape[0] * pieces(shape[2], routine.columns) < run.threads();
  }
  // Up to this length, a column adds up no more runs than a tile of a row does.
  constexpr std::int64_t kLongestPlainColumn = std::int64_t{kGroupTile} / kRun * ScanByColumns::kRowsAtOnce;
  routine.compensates = is_real(columns.dtype()) && !has_tiles && shape[1] > kLongestPlainColumn;
  RoutineCall call{shape, {columns}};
  if (has_tiles)
    call.arguments.emplace_back(scan_columns(run, fold_once(run, Fold::wide_sum, {columns}, 1).front(), true));
  return run(routine, call);
}

/// The same on any backend. Columns that would leave a GPU's group idle, or that no group can take, become rows.
Tensor scan_axis(const RoutineRunner& run, const Tensor& tensor, bool exclusive) {
  const Along along("scan", tensor.shape(), 1);
  const std::int64_t fewest = run.invocations() > 1 ? kShortestGroupRow : 2;
  if (run.invocations() > 0 && along.inner >= fewest && along.inner <= ScanByColumns::kMostColumns)
    return scan_columns(run, tensor, exclusive);
  return on_rows(tensor, along, tensor.shape(),
                 [&](const Tensor& rows) { return scan_rows(run, rows, exclusive, Fold::wide_sum); });
}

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
  if (tensor.dtype() == DType::boolean) return scan(astype(tensor, DType::i8), options);  // A count has a sign.
  const Along along("scan", tensor.shape(), options.axis);
  require_size("scan", "the number of elements in a row", along.length, 0);
  const auto checked = [exclusive = options.exclusive](const Tensor& given) {
    const Tensor terms = with_rows_in_memory(given);
    const RoutineRunner run({terms});
    Tensor sums = run.by_capability([&](const RoutineRunner& one) { return scan_axis(one, terms, exclusive); });
    if (may_overflow(terms.dtype(), terms.shape()[1])) {
      require_no_overflow("scan", run(Wrapped{exclusive}, {terms.shape(), {terms, sums}}), sums.dtype());
    }
    return sums;
  };
  const Shape shape{along.outer, along.length, along.inner};
  return reshape(as_one_step(reshape(tensor, shape), shape, summed(tensor.dtype()), checked),
                 options.axis ? tensor.shape() : Shape{along.length});
}

}  // namespace polykern
