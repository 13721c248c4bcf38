#include "core/ops/reduce/fold.hpp"

#include <polykern/operations/layout.hpp>

#include <algorithm>
#include <bit>
#include <limits>

#include "core/ops/common/shapes.hpp"
#include "core/ops/common/work_group.hpp"

namespace polykern::core::ops {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

bool seeks_least(Fold fold) { return fold == Fold::min || fold == Fold::argmin; }

Terms join_indexed(bool least, const Terms& one, const Terms& other) {
  const Term is_nan = unequal(one[0], one[0]);
  const Term other_is_nan = unequal(other[0], other[0]);
  const Term better = (least ? other[0] < one[0] : other[0] > one[0]) | (other_is_nan & !is_nan);
  const Term level = equal(one[0], other[0]) | (other_is_nan & is_nan);
  const Term wins = better | (level & (other[1] < one[1]));
  return {select(wins, other[0], one[0]), select(wins, other[1], one[1])};
}

Terms join(Fold fold, const Terms& one, const Terms& other) {
  switch (fold) {
    case Fold::sum:
    case Fold::real_sum:
    case Fold::wide_sum: return {one[0] + other[0]};
    case Fold::long_sum: {
      const Term low = one[0] + other[0];
      return {low, one[1] + other[1] + select(low.to(Type::u64) < one[0].to(Type::u64), one[1].like(1), 0)};
    }
    case Fold::min: return {lesser(one[0], other[0])};
    case Fold::max: return {greater(one[0], other[0])};
    default: return join_indexed(seeks_least(fold), one, other);
  }
}

/// Where a total lies among a level's results.
struct FoldCell {
  Term column;
  Term run;
  Term outer;
};

/// With several lanes it sees the axis and those inside it as one row, of which `lanes * inner` cells alternate.
struct FoldLevel {
  std::int16_t lanes;
  std::int16_t inner;  ///< Only with several lanes.
  std::int8_t trees;
  Fold fold;

  [[nodiscard]] bool adds() const {
    return fold == Fold::sum || fold == Fold::real_sum || fold == Fold::wide_sum || fold == Fold::long_sum;
  }

  [[nodiscard]] Element result(Element element) const {
    if (fold == Fold::real_sum) return element == Element::f64 ? element : Element::f32;
    if (fold == Fold::wide_sum || fold == Fold::long_sum) return summed(element);
    return adds() ? widened(element) : element;
  }

  [[nodiscard]] Element second_result() const { return fold == Fold::long_sum ? Element::i64 : Element::i32; }

  /// What a total is held in. A level has at most 2^14 terms, so an i32 holds their sum if they have 16 bits.
  [[nodiscard]] Type total_type(Element element) const {
    return fold == Fold::wide_sum && size_of(element) < 4 ? Type::i32 : value_type(result(element));
  }

  /// Joined with anything, it gives that. An integer's infinity is its own type's limit, since a lane may emit it.
  Terms identity(KernelWriter& writer) const {
    double extreme = seeks_least(fold) ? kInfinity : -kInfinity;
    if (const auto dtype = static_cast<DType>(writer.element(0)); !is_real(dtype)) {
      extreme = static_cast<double>(seeks_least(fold) ? whole_range(dtype).high : whole_range(dtype).low);
    }
    Terms terms{writer.constant(total_type(writer.element(0)), adds() ? 0 : extreme)};
    if (has_two_parts(fold)) terms.push_back(writer.constant(value_type(second_result()), adds() ? 0 : kInfinity));
    return terms;
  }

  /// Of the elements that the place's column holds in one row.
  Terms part(KernelWriter& writer, const FoldCell& place, Term row) const {
    const Term x = place.column;
    const Terms indices = lanes > 1 ? Terms{place.outer, (row * (lanes * inner)) + x} : Terms{place.outer, row, x};
    Terms terms{writer.read(0, indices).to(total_type(writer.element(0)))};
    if (writer.arguments() > 1) {
      terms.push_back(writer.read(1, indices));
    } else if (fold == Fold::long_sum) {
      terms.push_back(select(terms[0] < 0, writer.constant(Type::i64, -1), 0));
    } else if (has_two_parts(fold)) {
      terms.push_back(lanes > 1 ? (row * lanes) + (x / inner) : row);
    }
    // Beyond the end, a read gives what a sum wants already.
    if (adds()) return terms;
    const Terms nothing = identity(writer);
    for (std::size_t index = 0; index < terms.size(); ++index) {
      terms[index] = select(indices[1] < writer.length(0, 1), terms[index], nothing[index]);
    }
    return terms;
  }

  Terms tree(KernelWriter& writer, const FoldCell& place, Term first, std::int32_t offset, std::int32_t count) const {
    if (count == 1) return part(writer, place, first + offset);
    const Terms earlier = tree(writer, place, first, offset, count / 2);
    return join(fold, earlier, tree(writer, place, first, offset + (count / 2), count / 2));
  }

  /// The total of a float sum has a second part: all that its additions rounded away.
  [[nodiscard]] bool compensates(const Terms& total) const { return adds() && is_float(total[0].type()); }

  /// `next` is a tree or another total.
  [[nodiscard]] Terms joined(const Terms& total, const Terms& next) const {
    Terms after = join(fold, total, next);
    if (!compensates(total)) return after;
    const Term lost = total[1] + rounding_error(total[0], next[0], after[0]);
    return {after[0], next.size() > 1 ? lost + next[1] : lost};
  }

  Terms total(KernelWriter& writer, const FoldCell& place) const {
    writer.builder().outline().relaxed = false;
    Terms start = identity(writer);
    if (compensates(start)) start.push_back(start[0]);
    const std::vector<SlotVariable> parts(start.begin(), start.end());
    const auto current = [&] {
      Terms terms;
      for (const SlotVariable& variable : parts) terms.push_back(variable.get());
      return terms;
    };
    const Term iterations = lesser(((writer.length(0, 1) - 1) / (kTree * (lanes > 1 ? lanes * inner : 1))) + 1, trees);
    writer.for_(writer.whole(0), iterations, [&](Term iteration) {
      const Terms next = tree(writer, place, ((place.run * trees) + iteration) * kTree, 0, kTree);
      const Terms after = joined(current(), next);
      for (std::size_t index = 0; index < parts.size(); ++index) parts[index].set(after[index]);
    });
    return current();
  }

  /// One for each output.
  [[nodiscard]] Terms results(const KernelWriter& writer, Terms total) const {
    if (compensates(total)) return {compensated(total[0], total[1])};
    total[0] = total[0].to(value_type(result(writer.element(0))));
    return total;
  }

  void operator()(KernelWriter& writer) const {
    const Terms terms = results(writer, total(writer, {writer.cell(0), writer.cell(1), writer.cell(2)}));
    writer.emit(result(writer.element(0)), terms[0]);
    if (terms.size() > 1) writer.emit(second_result(), terms[1]);
  }
};

/// A level of rows in which a group's invocations are the lanes, and then join their totals into one.
struct GroupFoldLevel {
  static constexpr std::int64_t kTile = std::int64_t{kGpuInvocations} * kTree * kTrees;
  static_assert(kTile <= 1 << 14, "`total_type` rests on this");

  Fold fold;
  std::int8_t trees;

  void operator()(KernelWriter& writer) const {
    const FoldLevel level{kGpuInvocations, 1, trees, fold};
    std::vector<Element> outputs{level.result(writer.element(0))};
    if (has_two_parts(fold)) outputs.push_back(level.second_result());
    const WorkGroup group(writer, kGpuInvocations, 1, outputs);
    const Terms own = level.total(writer, {group.invocation(), group.tile(), group.row()});
    group.join(
        own, [&](const Terms& one, const Terms& other) { return level.joined(one, other); },
        [&](const Terms& total) {
          std::uint32_t output = 0;
          for (const Term term : level.results(writer, total)) group.put(output++, group.tile(), term);
        });
  }
};

std::vector<Tensor> fold_by_groups(const RoutineRunner& run, Fold fold, const std::vector<Tensor>& parts) {
  const Shape shape = parts.front().shape();
  // A group's trees come one after another. So where a second level is needed anyway, few elements get short tiles.
  constexpr std::int64_t kTreeTile = GroupFoldLevel::kTile / kTrees;
  constexpr std::int64_t kEnoughGroups = 512;
  const std::int64_t trees =
      shape[1] <= GroupFoldLevel::kTile
          ? kTrees
          : std::clamp<std::int64_t>(shape[0] * shape[1] / (kEnoughGroups * kTreeTile), 1, kTrees);
  const std::int64_t tiles = pieces(shape[1], trees * kTreeTile);
  RoutineCall call{.cells = {shape[0], tiles}, .outputs = has_two_parts(fold) ? 2U : 1U};
  for (const Tensor& part : parts) call.arguments.emplace_back(reshape(part, {shape[0], shape[1]}));
  std::vector<Tensor> results = run.all(GroupFoldLevel{fold, static_cast<std::int8_t>(trees)}, call);
  for (Tensor& result : results) result = reshape(result, {shape[0], tiles, 1});
  return results;
}

}  // namespace

Term rounding_error(Term one, Term other, Term sum) {
  const Term taken = sum - one;
  return (one - (sum - taken)) + (other - taken);
}

Term compensated(Term total, Term lost) { return select(abs(lost) < kInfinity, total + lost, total); }

std::int32_t most_lanes(std::int64_t length, std::int64_t inner) {
  const bool fits =
      inner > 0 && inner < kLanes && length * inner <= ir::kMaxAxis - (std::int64_t{kTree} * kTrees * kLanes);
  return fits ? static_cast<std::int32_t>(std::bit_floor(static_cast<std::uint64_t>(kLanes / inner))) : 1;
}

bool suits_groups(std::int64_t length, std::int64_t inner) {
  return inner == 1 && length >= std::int64_t{kGpuInvocations} * kTree &&
         length <= ir::kMaxAxis - GroupFoldLevel::kTile;
}

std::vector<Tensor> fold_once(const RoutineRunner& run, Fold fold, const std::vector<Tensor>& parts, std::int32_t lanes,
                              std::int32_t trees) {
  const Shape shape = parts.front().shape();
  const std::int64_t runs = std::max<std::int64_t>(pieces(shape[1], std::int64_t{trees} * kTree * lanes), 1);
  RoutineCall call{.cells = {shape[0], runs, lanes * shape[2]}, .outputs = has_two_parts(fold) ? 2U : 1U};
  for (const Tensor& part : parts)
    call.arguments.emplace_back(lanes > 1 ? reshape(part, {shape[0], shape[1] * shape[2]}) : part);
  const FoldLevel level{static_cast<std::int16_t>(lanes), static_cast<std::int16_t>(lanes > 1 ? shape[2] : 0),
                        static_cast<std::int8_t>(trees), fold};
  std::vector<Tensor> results = run.all(level, call);
  for (Tensor& result : results) result = reshape(result, {shape[0], runs * lanes, shape[2]});
  return results;
}

std::vector<Tensor> fold_all(const RoutineRunner& run, Fold fold, std::vector<Tensor> parts) {
  const bool by_groups = run.invocations() > 1 && suits_groups(parts.front().shape()[1], parts.front().shape()[2]);
  for (bool first = true; first || parts.front().shape()[1] > 1; first = false) {
    const Shape shape = parts.front().shape();
    const std::int32_t lanes = shape[1] > std::int64_t{kTree} * kTrees ? most_lanes(shape[1], shape[2]) : 1;
    parts = by_groups ? fold_by_groups(run, fold, parts) : fold_once(run, fold, parts, lanes);
  }
  return parts;
}

}  // namespace polykern::core::ops
