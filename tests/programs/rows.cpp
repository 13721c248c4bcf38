#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "tests/programs/draft.hpp"
#include "tests/programs/stages.hpp"

namespace polykern::programs {
namespace {

// A dropped term or another row's statistics change a result by far more than this.
constexpr double kRounding = 1e-4;

/// A kernel with one cell for each line of a tensor along an axis, which it walks with the counter k.
class Lines {
 public:
  Lines(Builder& builder, Id value, std::size_t axis)
      : draft(builder, grid_of(builder, value, axis)),
        length(draft.size(value, axis)),
        loop(fmt::format("for (let k = 0; k < {}; k++)", length)),
        indices_(builder[value].shape.size() == 1 ? Indices{} : draft.cell()) {
    indices_.insert(indices_.begin() + static_cast<std::ptrdiff_t>(axis), "k");
  }

  /// Element k of the line, in a tensor of the same shape.
  Term element(Id value) { return draft.at(value, indices_); }
  /// What an earlier kernel over the same lines gave.
  Term own(Id value) { return draft.at(value, draft.cell()); }

  Draft draft;
  std::string length;
  std::string loop;

 private:
  static Extents grid_of(const Builder& builder, Id value, std::size_t axis) {
    const Extents shape = builder[value].shape;
    return shape.size() == 1 ? Extents{builder.fixed(1)} : without_axis(shape, axis);
  }

  Indices indices_;
};

/// What a kernel over `Lines` gave for the line that the cell lies in.
Term of_line(Draft& draft, Id value, std::size_t axis) {
  Indices indices = draft.cell();
  indices.erase(indices.begin() + static_cast<std::ptrdiff_t>(axis));
  return draft.at(value, indices.empty() ? Indices{"0"} : indices);
}

std::size_t mostly_last_axis(Builder& builder, Id value) {
  const std::size_t rank = builder[value].shape.size();
  return builder.dice.percent(70) ? rank - 1 : builder.dice.below(rank);
}

Id reduce_lines(Builder& builder, Id from, std::size_t axis, std::optional<Id> earlier = {}) {
  Dice& dice = builder.dice;
  const Extents shape = builder[from].shape;
  const std::int64_t count = largest(shape[axis]);
  Lines lines(builder, from, axis);
  Draft& draft = lines.draft;
  Term term = lines.element(from);
  if (earlier) term = draft.combined(term, lines.own(*earlier));
  if (dice.percent(20)) term = draft.combined(term, lines.element(builder.shaped(shape)));
  if (dice.percent(20)) {
    const bool first = dice.percent(50);
    draft.statements = first ? fmt::format("let at = -1; {} if ({} > 5) {{ at = k; break; }} ", lines.loop, term.text)
                             : fmt::format("let at = 0, top = -Infinity; {0} if ({1} > top) {{ top = {1}; at = k; }} ",
                                           lines.loop, term.text);
    draft.settings.return_type = "f32";
    return draft.finish({"at", static_cast<double>(count)});
  }
  const std::string unusual = dice.pick({"for (let k = {} - 1; k >= 0; k--)", "for (let k = 0; k < {}; k += 2)",
                                         "for (let k = -1; k <= {}; k++)", "for (let k = 0; k < {} && k <= x; k++)",
                                         "for (let k = 1; k <= {}; k++)"});
  const std::string loop = dice.percent(25) ? fmt::format(fmt::runtime(unusual), lines.length) : lines.loop;
  const Term total = draft.reduced(loop, count + 2, term);
  return draft.finish(dice.percent(40) ? draft.varied(total) : total);
}

/// The exponentials of each line less its greatest, and their sums.
std::array<Id, 2> add_exponentials(Builder& builder, Id from, std::size_t axis) {
  const double scale = 4 / builder[from].bound;
  Lines tops(builder, from, axis);
  tops.draft.statements =
      fmt::format("let m = -Infinity; {} m = Math.max(m, {}); ", tops.loop, tops.element(from).text);
  const Id top = tops.draft.finish("m", kRounding);
  Draft draft(builder, builder[from].shape);
  const std::array terms{draft.at(from, draft.cell()), of_line(draft, top, axis)};
  const Id powers =
      draft.finish(fmt::format("Math.exp(({} - {}) * {:.3})", terms[0].text, terms[1].text, scale), kRounding);
  Lines sums(builder, powers, axis);
  sums.draft.statements = fmt::format("let s = 0; {} s += {}; ", sums.loop, sums.element(powers).text);
  return {powers, sums.draft.finish("s", kRounding)};
}

Id add_softmax(Builder& builder, Id from, std::size_t axis) {
  const auto [powers, sums] = add_exponentials(builder, from, axis);
  Draft draft(builder, builder[from].shape);
  const std::array terms{draft.at(powers, draft.cell()), of_line(draft, sums, axis)};
  // The factor keeps the results near 1, where the tolerance is tightest.
  return draft.finish(fmt::format("{} / {} * {}", terms[0].text, terms[1].text, draft.size(powers, axis)),
                      2 * kRounding);
}

/// A product of a tensor's rows with a matrix, or with one matrix for each batch.
struct Factors {
  Extents grid;
  Id right = 0;
  Indices left_indices;
  Indices right_indices;
};

Factors draw_factors(Builder& builder, Id left) {
  Factors factors{.grid = builder[left].shape, .left_indices = {"z", "y", "k"}, .right_indices = {"k", "x"}};
  const std::size_t rank = factors.grid.size();
  Extents right{factors.grid.back(), {}};
  int most = 80;
  do {
    right[1] = factors.grid.back() = builder.extent(most);
    most /= 2;
  } while (most > 0 && !(builder.fits(factors.grid) && builder.fits(right)));
  factors.left_indices.erase(factors.left_indices.begin(),
                             factors.left_indices.end() - static_cast<std::ptrdiff_t>(rank));
  if (builder.dice.percent(50)) {
    std::ranges::reverse(right);
    std::ranges::reverse(factors.right_indices);
  }
  if (rank == 3 && builder.dice.percent(60)) {
    right.insert(right.begin(), factors.grid.front());
    factors.right_indices.insert(factors.right_indices.begin(), "z");
  }
  factors.right = builder.shaped(right);
  return factors;
}

Id multiply(Builder& builder, Id left) {
  const Extents shape = builder[left].shape;
  const Factors factors = draw_factors(builder, left);
  Draft draft(builder, factors.grid);
  const std::array terms{draft.at(left, factors.left_indices), draft.at(factors.right, factors.right_indices)};
  const Term term = builder.dice.percent(60) ? draft.times(terms[0], terms[1]) : draft.combined(terms[0], terms[1]);
  const std::string loop = fmt::format("for (let k = 0; k < {}; k++)", draft.size(left, shape.size() - 1));
  const Term total = draft.reduced(loop, largest(shape.back()), term);
  return draft.finish(builder.dice.percent(50) ? draft.varied(total) : total);
}

/// The means of a matrix's rows, weighted by the softmax of each row of scores.
Id add_attention(Builder& builder, Id scores) {
  const std::size_t axis = builder[scores].shape.size() - 1;
  const auto [powers, sums] = add_exponentials(builder, scores, axis);
  const Factors factors = draw_factors(builder, powers);
  Draft draft(builder, factors.grid);
  const std::array terms{draft.at(powers, factors.left_indices),
                         draft.within(draft.at(factors.right, factors.right_indices), 60), of_line(draft, sums, axis)};
  draft.statements = fmt::format("let s = 0; for (let k = 0; k < {}; k++) s += {} * {}; ", draft.size(powers, axis),
                                 terms[0].text, terms[1].text);
  return draft.finish("s / " + terms[2].text, kRounding * terms[1].bound / 4);
}

}  // namespace

Id add_reduction(Builder& builder, Id from) { return reduce_lines(builder, from, mostly_last_axis(builder, from)); }

Id add_normalization(Builder& builder, Id from) {
  const std::size_t axis = mostly_last_axis(builder, from);
  if (builder.dice.percent(25)) return add_softmax(builder, from, axis);
  std::vector<Id> statistics{reduce_lines(builder, from, axis)};
  if (builder.dice.percent(50)) statistics.push_back(reduce_lines(builder, from, axis, statistics.front()));
  Draft draft(builder, builder[from].shape);
  Term term = draft.at(from, draft.cell());
  for (const Id statistic : statistics) term = draft.combined(term, of_line(draft, statistic, axis));
  // The statistic of another line must keep the lines from being taken one by one.
  if (builder.dice.percent(12)) {
    Indices indices(builder[statistics.back()].shape.size(), "0");
    indices.back() = builder.dice.pick({"0", "x", "y + 1"});
    term = draft.plus(term, draft.at(statistics.back(), indices));
  }
  return draft.finish(draft.varied(term));
}

Id add_gather(Builder& builder, Id from) {
  const std::size_t axis = mostly_last_axis(builder, from);
  const Extents shape = builder[from].shape;
  Draft draft(builder, shape);
  const Term own = draft.at(from, draft.cell());
  const std::string length = draft.size(from, axis);
  Indices indices = draft.cell();
  if (largest(shape[axis]) <= 64 && builder.dice.percent(20)) {
    const std::string loop = fmt::format("for (let k = 0; k <= {}; k++)", std::exchange(indices[axis], "k"));
    return draft.finish(draft.reduced(loop, largest(shape[axis]), draft.at(from, indices)));
  }
  const std::string form = builder.dice.pick({"{1} - 1 - {0}", "({0} * 3 + 1) % {1}", "{0} ^ 5", "{0} + {1} / 2", "0",
                                              "{1} - 1", "Math.abs({2} | 0) % {1}", "{2}", "{0} + ({2} | 0) % 3"});
  indices[axis] = fmt::format(fmt::runtime(form), indices[axis], length, own.text);
  return draft.finish(draft.varied(draft.combined(own, draft.at(from, indices))));
}

Id add_butterflies(Builder& builder, Id from) {
  Dice& dice = builder.dice;
  const int levels = dice.between(2, 5);
  const Extents grid{builder.extent(20), builder.fixed(std::int64_t{1} << levels)};
  Value next{.shape = {grid[0], grid[1], builder.fixed(2)}, .bound = 60};
  Draft first(builder, grid);
  first.settings.return_type = "f32";
  const std::array parts{first.within(first.beside(from), 60), first.within(first.beside(builder.shaped(grid)), 60)};
  Id state = first.call(first.step({fmt::format("[{}, {}]", parts[0].text, parts[1].text)}), next);

  // The factors are those of a Fourier transform, or small whole numbers that follow x and the span as those do.
  const bool fourier = dice.percent(40);
  Draft draft(builder, grid);
  draft.settings.return_type = "f32";
  draft.name(state);
  draft.name({.kind = Operand::Kind::whole});
  draft.statements = fmt::format(
      "const i = Math.floor(x / (2 * b)) * b + x % b, p = a[y][i], q = a[y][i + {}], turn = x % (2 * b), {}; "
      "const re = p[0] + c * q[0] - s * q[1], im = p[1] + c * q[1] + s * q[0]; ",
      1 << (levels - 1),
      fourier ? "c = Math.cos(-Math.PI * turn / b), s = Math.sin(-Math.PI * turn / b)"
              : "c = turn % 3 - 1, s = turn % 5 - 2");
  Step step = draft.step({fourier ? "[re / 4, im / 4]" : "[(re | 0) % 61, (im | 0) % 61]"});
  next.tolerance = fourier ? 10 * kRounding : 0;
  for (int level = 0; level < levels; ++level) {
    step.operands.back().number = 1 << level;
    step.operands[step.operands.size() - 2].value = state;
    state = draft.call(step, next);
  }
  return state;
}

Id add_product(Builder& builder, Id from) {
  const Id product = multiply(builder, from);
  switch (builder.dice.below(6)) {
    case 0: return add_attention(builder, product);
    case 1: add_normalization(builder, product); return multiply(builder, builder.recent());
    case 2: return product;
    default: return add_reduction(builder, product);
  }
}

}  // namespace polykern::programs
