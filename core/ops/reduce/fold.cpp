#include "core/ops/reduce/fold.hpp"

#include <polykern/operations/layout.hpp>

#include <algorithm>
#include <bit>

#include "core/ops/common/shapes.hpp"
#include "core/ops/common/work_group.hpp"
#include "ir/transform/accurate_sums.hpp"

namespace polykern::core::ops {
namespace {

/// One cell takes so many in less time than a second launch would.
constexpr std::int32_t kFewElements = 1024;

/// Where a total lies among a level's results.
struct FoldCell {
  Term column;
  Term run;
  Term outer;
};

/// With several lanes it sees the axis and those inside it as one row, of which `lanes * inner` cells alternate.
struct FoldLevel {
  std::uint8_t lanes;
  std::uint8_t inner;  ///< Only with several lanes.
  std::uint8_t trees;
  Fold fold;
  bool divides;  ///< By its last argument.

  [[nodiscard]] FoldRule rule(const KernelWriter& writer) const { return {fold, writer.element(0)}; }

  /// Of the elements that the place's column holds in one row.
  Terms part(KernelWriter& writer, const FoldCell& place, Term row) const {
    const Term x = place.column;
    const Terms indices = lanes > 1 ? Terms{place.outer, (row * (lanes * inner)) + x} : Terms{place.outer, row, x};
    Terms terms = rule(writer).of(writer.read(0, indices), lanes > 1 ? (row * lanes) + (x / inner) : row);
    if (has_two_parts(fold) && writer.arguments() > 1) terms[1] = writer.read(1, indices);
    // Beyond the end, a read gives what a sum wants already.
    if (is_sum(fold)) return terms;
    const Terms nothing = rule(writer).identity(writer);
    for (std::size_t index = 0; index < terms.size(); ++index) {
      terms[index] = select(indices[1] < writer.length(0, 1), terms[index], nothing[index]);
    }
    return terms;
  }

  Terms tree(KernelWriter& writer, const FoldCell& place, Term first, std::int32_t offset, std::int32_t count) const {
    if (count == 1) return part(writer, place, first + offset);
    const Terms earlier = tree(writer, place, first, offset, count / 2);
    return rule(writer).join(earlier, tree(writer, place, first, offset + (count / 2), count / 2));
  }

  /// `next` is a tree or another total. The total of a float sum has a second part: all that its additions rounded
  /// away.
  [[nodiscard]] Terms joined(const KernelWriter& writer, const Terms& total, const Terms& next) const {
    Terms after = rule(writer).join(total, next);
    if (!rule(writer).adds_floats()) return after;
    const Term lost = total[1] + rounding_error(total[0], next[0], after[0]);
    return {after[0], next.size() > 1 ? lost + next[1] : lost};
  }

  Terms total(KernelWriter& writer, const FoldCell& place) const {
    writer.builder().outline().relaxed = false;
    Terms start = rule(writer).identity(writer);
    if (rule(writer).adds_floats()) start.push_back(start[0]);
    const std::vector<SlotVariable> parts(start.begin(), start.end());
    const auto current = [&] {
      Terms terms;
      for (const SlotVariable& variable : parts) terms.push_back(variable.get());
      return terms;
    };
    const Term iterations = lesser(((writer.length(0, 1) - 1) / (kTree * (lanes > 1 ? lanes * inner : 1))) + 1, trees);
    writer.for_(writer.whole(0), iterations, [&](Term iteration) {
      const Terms next = tree(writer, place, ((place.run * trees) + iteration) * kTree, 0, kTree);
      const Terms after = joined(writer, current(), next);
      for (std::size_t index = 0; index < parts.size(); ++index) parts[index].set(after[index]);
    });
    return current();
  }

  /// One for each output.
  [[nodiscard]] Terms results(KernelWriter& writer, Terms total) const {
    if (rule(writer).adds_floats()) total = {compensated(total[0], total[1])};
    total[0] = total[0].to(value_type(rule(writer).results().front()));
    if (divides) total[0] = total[0] / writer.number(1);
    return total;
  }

  void operator()(KernelWriter& writer) const {
    const Terms terms = results(writer, total(writer, {writer.cell(0), writer.cell(1), writer.cell(2)}));
    for (auto term = terms.begin(); const Element result : rule(writer).results()) writer.emit(result, *term++);
  }
};

/// A level of rows in which a group's invocations are the lanes, and then join their totals into one.
struct GroupFoldLevel {
  static constexpr std::int64_t kTile = std::int64_t{kGpuInvocations} * kTree * kTrees;
  static_assert(kTile <= 1 << 14, "`total_type` rests on this");

  Fold fold;
  std::uint8_t trees;
  bool divides;

  void operator()(KernelWriter& writer) const {
    const FoldLevel level{kGpuInvocations, 1, trees, fold, divides};
    const WorkGroup group(writer, kGpuInvocations, 1, level.rule(writer).results());
    const Terms own = level.total(writer, {group.invocation(), group.tile(), group.row()});
    group.join(
        own, [&](const Terms& one, const Terms& other) { return level.joined(writer, one, other); },
        [&](const Terms& total) {
          std::uint32_t output = 0;
          for (const Term term : level.results(writer, total)) group.put(output++, group.tile(), term);
        });
  }
};

RoutineCall level_call(Fold fold, const std::vector<Tensor>& parts, const Shape& read_as, const Shape& cells,
                       std::optional<double> divisor) {
  RoutineCall call{.cells = cells, .outputs = has_two_parts(fold) ? 2U : 1U, .gives_booleans = is_logical(fold)};
  for (const Tensor& part : parts) call.arguments.emplace_back(reshape(part, read_as));
  if (!divisor) return call;
  call.arguments.emplace_back(*divisor);
  call.numbers = parts.front().dtype() == DType::f64 ? Type::f64 : Type::f32;
  return call;
}

std::vector<Tensor> fold_by_groups(const RoutineRunner& run, Fold fold, const std::vector<Tensor>& parts,
                                   std::optional<double> divisor) {
  const Shape shape = parts.front().shape();
  // A group's trees come one after another. So where a second level is needed anyway, few elements get short tiles.
  constexpr std::int64_t kTreeTile = GroupFoldLevel::kTile / kTrees;
  constexpr std::int64_t kEnoughGroups = 512;
  const std::int64_t trees =
      shape[1] <= GroupFoldLevel::kTile
          ? kTrees
          : std::clamp<std::int64_t>(shape[0] * shape[1] / (kEnoughGroups * kTreeTile), 1, kTrees);
  const std::int64_t tiles = pieces(shape[1], trees * kTreeTile);
  if (tiles > 1) divisor.reset();
  std::vector<Tensor> results = run.all(GroupFoldLevel{fold, static_cast<std::uint8_t>(trees), divisor.has_value()},
                                        level_call(fold, parts, {shape[0], shape[1]}, {shape[0], tiles}, divisor));
  for (Tensor& result : results) result = reshape(result, {shape[0], tiles, 1});
  return results;
}

}  // namespace

std::int32_t most_lanes(std::int64_t length, std::int64_t inner) {
  const bool fits =
      inner > 0 && inner < kLanes && length * inner <= ir::kMaxAxis - (std::int64_t{kTree} * kTrees * kLanes);
  return fits ? static_cast<std::int32_t>(std::bit_floor(static_cast<std::uint64_t>(kLanes / inner))) : 1;
}

bool suits_groups(std::int64_t length, std::int64_t inner) {
  return inner == 1 && length > std::int64_t{kGpuInvocations} * kTree && length <= ir::kMaxAxis - GroupFoldLevel::kTile;
}

std::vector<Tensor> fold_once(const RoutineRunner& run, Fold fold, const std::vector<Tensor>& parts, std::int32_t lanes,
                              std::int32_t trees, std::optional<double> divisor) {
  const Shape shape = parts.front().shape();
  const std::int64_t runs = std::max<std::int64_t>(pieces(shape[1], std::int64_t{trees} * kTree * lanes), 1);
  if (runs * lanes > 1) divisor.reset();
  const FoldLevel level{static_cast<std::uint8_t>(lanes), static_cast<std::uint8_t>(lanes > 1 ? shape[2] : 0),
                        static_cast<std::uint8_t>(trees), fold, divisor.has_value()};
  const Shape read_as = lanes > 1 ? Shape{shape[0], shape[1] * shape[2]} : shape;
  std::vector<Tensor> results =
      run.all(level, level_call(fold, parts, read_as, {shape[0], runs, lanes * shape[2]}, divisor));
  for (Tensor& result : results) result = reshape(result, {shape[0], runs * lanes, shape[2]});
  return results;
}

std::vector<Tensor> fold_all(const RoutineRunner& run, Fold fold, std::vector<Tensor> parts,
                             std::optional<double> divisor) {
  const bool by_groups = run.invocations() > 1 && suits_groups(parts.front().shape()[1], parts.front().shape()[2]);
  for (bool first = true; first || parts.front().shape()[1] > 1; first = false) {
    const Shape shape = parts.front().shape();
    const bool is_long = shape[1] > std::int64_t{kTree} * kTrees;
    if (is_long && shape.count() <= kFewElements) return fold_once(run, fold, parts, 1, kFewElements / kTree, divisor);
    const std::int32_t lanes = is_long ? most_lanes(shape[1], shape[2]) : 1;
    parts = by_groups ? fold_by_groups(run, fold, parts, divisor) : fold_once(run, fold, parts, lanes, kTrees, divisor);
  }
  return parts;
}

}  // namespace polykern::core::ops
