#include "core/ops/fold.hpp"

#include <polykern/operations.hpp>

#include <algorithm>
#include <bit>
#include <limits>

#include "core/ops/shapes.hpp"

namespace polykern::core::ops {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

bool has_two_parts(Fold fold) { return fold == Fold::long_sum || fold == Fold::argmin || fold == Fold::argmax; }
bool seeks_least(Fold fold) { return fold == Fold::min || fold == Fold::argmin; }

Terms join_places(bool least, const Terms& one, const Terms& other) {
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
    case Fold::real_sum: return {one[0] + other[0]};
    case Fold::long_sum: {
      const Term low = one[0] + other[0];
      return {low, one[1] + other[1] + select(low.to(Type::u32) < one[0].to(Type::u32), one[1].like(1), 0)};
    }
    case Fold::min: return {lesser(one[0], other[0])};
    case Fold::max: return {greater(one[0], other[0])};
    default: return join_places(seeks_least(fold), one, other);
  }
}

/// With several lanes it sees the axis and those inside it as one row, of which `lanes * inner` cells take turns.
struct Level {
  std::int16_t lanes;
  std::int16_t inner;  ///< Only with several lanes.
  std::int8_t trees;
  Fold fold;

  [[nodiscard]] bool adds() const { return fold == Fold::sum || fold == Fold::real_sum || fold == Fold::long_sum; }

  [[nodiscard]] Element result(Element element) const {
    if (fold == Fold::real_sum) return element == Element::f64 ? element : Element::f32;
    return adds() ? widened(element) : element;
  }

  /// Joined with anything, it gives that. An integer's infinity is its own type's limit, since a lane may emit it.
  Terms identity(Draft& draft) const {
    double extreme = seeks_least(fold) ? kInfinity : -kInfinity;
    if (const auto dtype = static_cast<DType>(draft.element(0)); !is_real(dtype)) {
      extreme = static_cast<double>(seeks_least(fold) ? bounds_of(dtype).high : bounds_of(dtype).low);
    }
    Terms terms{draft.constant(value_type(result(draft.element(0))), adds() ? 0 : extreme)};
    if (has_two_parts(fold)) terms.push_back(draft.whole(adds() ? 0 : kInfinity));
    return terms;
  }

  /// Of the elements that this cell's column holds in one row.
  Terms part(Draft& draft, Term row) const {
    const Term x = draft.cell(0);
    const Terms indices = lanes > 1 ? Terms{draft.cell(2), (row * (lanes * inner)) + x} : Terms{draft.cell(2), row, x};
    Terms terms{draft.read(0, indices).to(value_type(result(draft.element(0))))};
    if (draft.arguments() > 1) {
      terms.push_back(draft.read(1, indices));
    } else if (fold == Fold::long_sum) {
      terms.push_back(select(terms[0] < 0, draft.whole(-1), 0));
    } else if (has_two_parts(fold)) {
      terms.push_back(lanes > 1 ? (row * lanes) + (x / inner) : row);
    }
    // Beyond the end, a read gives what a sum wants already.
    if (adds()) return terms;
    const Terms nothing = identity(draft);
    for (std::size_t index = 0; index < terms.size(); ++index) {
      terms[index] = select(indices[1] < draft.length(0, 1), terms[index], nothing[index]);
    }
    return terms;
  }

  Terms tree(Draft& draft, Term first, std::int32_t offset, std::int32_t count) const {
    if (count == 1) return part(draft, first + offset);
    const Terms earlier = tree(draft, first, offset, count / 2);
    return join(fold, earlier, tree(draft, first, offset + (count / 2), count / 2));
  }

  void operator()(Draft& draft) const {
    draft.builder().outline().relaxed = false;
    const Terms start = identity(draft);
    const std::vector<Variable> totals(start.begin(), start.end());
    const bool compensates = adds() && is_float(start[0].type());
    const Variable lost(start[0]);

    const Term turns = lesser(((draft.length(0, 1) - 1) / (kTree * (lanes > 1 ? lanes * inner : 1))) + 1, trees);
    draft.for_(draft.whole(0), turns, [&](Term turn) {
      const Terms next = tree(draft, ((draft.cell(1) * trees) + turn) * kTree, 0, kTree);
      Terms before;
      for (const Variable& total : totals) before.push_back(total.get());
      const Terms after = join(fold, before, next);
      for (std::size_t index = 0; index < totals.size(); ++index) totals[index].set(after[index]);
      if (!compensates) return;
      // Knuth's two-sum: exactly what the addition rounded away.
      const Term taken = after[0] - before[0];
      lost.set(lost.get() + ((before[0] - (after[0] - taken)) + (next[0] - taken)));
    });

    Term total = totals[0].get();
    if (compensates) total = select(abs(lost.get()) < kInfinity, total + lost.get(), total);
    draft.emit(result(draft.element(0)), total);
    if (totals.size() > 1) draft.emit(Element::i32, totals[1].get());
  }
};

}  // namespace

std::int32_t most_lanes(std::int64_t length, std::int64_t inner) {
  const bool fits =
      inner > 0 && inner < kLanes && length * inner <= ir::kMaxAxis - (std::int64_t{kTree} * kTrees * kLanes);
  return fits ? static_cast<std::int32_t>(std::bit_floor(static_cast<std::uint64_t>(kLanes / inner))) : 1;
}

std::vector<Tensor> fold_once(const Runner& run, Fold fold, const std::vector<Tensor>& parts, std::int32_t lanes,
                              std::int32_t trees) {
  const Shape shape = parts.front().shape();
  const std::int64_t runs = std::max<std::int64_t>(pieces(shape[1], std::int64_t{trees} * kTree * lanes), 1);
  Job job{.cells = {shape[0], runs, lanes * shape[2]}, .outputs = has_two_parts(fold) ? 2U : 1U};
  for (const Tensor& part : parts)
    job.arguments.emplace_back(lanes > 1 ? reshape(part, {shape[0], shape[1] * shape[2]}) : part);
  const Level level{static_cast<std::int16_t>(lanes), static_cast<std::int16_t>(lanes > 1 ? shape[2] : 0),
                    static_cast<std::int8_t>(trees), fold};
  std::vector<Tensor> results = run.all(level, job);
  for (Tensor& result : results) result = reshape(result, {shape[0], runs * lanes, shape[2]});
  return results;
}

std::vector<Tensor> fold_all(const Runner& run, Fold fold, std::vector<Tensor> parts) {
  for (bool first = true; first || parts.front().shape()[1] > 1; first = false) {
    const Shape shape = parts.front().shape();
    parts = fold_once(run, fold, parts, shape[1] > std::int64_t{kTree} * kTrees ? most_lanes(shape[1], shape[2]) : 1);
  }
  return parts;
}

}  // namespace polykern::core::ops
