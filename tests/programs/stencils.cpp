#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "tests/programs/draft.hpp"
#include "tests/programs/stages.hpp"

namespace polykern::programs {
namespace {

enum class Border : std::uint8_t { zero, clamped, wrapped, center };

/// Reads a tensor around the cell, which has the tensor's rank.
class Window {
 public:
  Window(Builder& builder, Draft& draft, Id value) : dice_(builder.dice), draft_(draft), value_(value) {
    using enum Border;
    border_ = dice_.pick({zero, zero, zero, zero, clamped, clamped, wrapped, center});
    const std::size_t rank = builder[value].shape.size();
    const std::size_t sure = dice_.below(rank);
    const bool separable = dice_.percent(35);
    for (std::size_t axis = 0; axis < rank; ++axis) {
      const int radius = separable ? dice_.pick({1, 2, 3, 5}) : dice_.pick({1, 1, rank == 3 ? 0 : 2});
      radii_.push_back(axis == sure ? std::max(radius, 1) : radius * static_cast<int>(!separable));
      sizes_.push_back(draft.size(value, axis));
    }
  }

  Term any() { return dice_.percent(50) ? written_out() : looped(); }

 private:
  Term read(const Indices& offsets) {
    Indices indices = draft_.cell();
    for (std::size_t axis = 0; axis < indices.size(); ++axis) {
      if (offsets[axis] == "0") continue;
      std::string& index = indices[axis];
      index += " + " + offsets[axis];
      if (border_ == Border::clamped) index = fmt::format("Math.min(Math.max({}, 0), {} - 1)", index, sizes_[axis]);
      if (border_ == Border::wrapped) index = fmt::format("({0} + {1}) % {1}", index, sizes_[axis]);
    }
    Term term = draft_.at(value_, indices);
    if (border_ != Border::center) return term;
    for (std::size_t place = 0; (place = term.text.find("][", place)) != std::string::npos; ++place) {
      term.text.insert(place + 1, "?.");
    }
    return {fmt::format("({} ?? {})", term.text, draft_.at(value_, draft_.cell()).text), term.bound};
  }

  Term written_out() {
    const auto tap = [&] {
      Indices offsets;
      for (const int radius : radii_) offsets.push_back(std::to_string(dice_.between(-radius, radius)));
      return read(offsets);
    };
    Term total = tap();
    for (int taps = dice_.between(1, 5); taps > 0; --taps) {
      Term next = tap();
      if (dice_.percent(30)) next = draft_.times({"2", 2}, next);
      total = draft_.plus(total, next, dice_.pick({'+', '+', '-'}));
    }
    return total;
  }

  Term looped() {
    const bool inside_out = dice_.percent(30);
    Indices offsets(radii_.size(), "0");
    std::string loops;
    std::string weight = "1";
    std::int64_t count = 1;
    for (std::size_t axis = 0; axis < radii_.size(); ++axis) {
      if (radii_[axis] == 0) continue;
      const int first = dice_.percent(80) ? -radii_[axis] : 0;
      offsets[axis] = std::string(1, "kji"[axis + 3 - radii_.size()]);
      loops.insert(inside_out ? 0 : loops.size(),
                   fmt::format("for (let {0} = {1}; {0} <= {2}; {0}++) ", offsets[axis], first, radii_[axis]));
      weight = fmt::format("({} + 2)", offsets[axis]);
      count *= radii_[axis] - first + 1;
    }
    const Term tap = read(offsets);
    return draft_.reduced(loops, count, dice_.percent(50) ? draft_.times({weight, 7}, tap) : tap);
  }

  Dice& dice_;
  Draft& draft_;
  Id value_;
  Border border_;
  std::vector<int> radii_;
  Indices sizes_;
};

/// A copy of the value that is f32 and within the usual bound, so that a kernel's result can take its place.
Id add_state(Builder& builder, Id from) {
  const Value value = builder[from];
  if (value.type == DType::f32 && value.bound <= kStageBound && builder.is_writable(from)) return from;
  Draft draft(builder, value.shape);
  draft.settings.return_type = "f32";
  return draft.call(draft.step(draft.within(draft.beside(from), kStageBound)),
                    {.shape = value.shape, .bound = kStageBound});
}

Id add_transpose(Builder& builder, Id from) {
  Extents grid = builder[from].shape;
  const std::size_t one = builder.dice.below(grid.size());
  const std::size_t another = (one + 1) % grid.size();
  std::swap(grid[one], grid[another]);
  Draft draft(builder, grid);
  Indices indices = draft.cell();
  std::swap(indices[one], indices[another]);
  return draft.finish(draft.varied(draft.at(from, indices)));
}

}  // namespace

Id add_element_wise(Builder& builder, Id from) {
  const Extents shape = builder[from].shape;
  Draft draft(builder, shape);
  Term term = draft.beside(from);
  // Now and then there are more inputs than a device may have bindings.
  for (int others = builder.dice.percent(3) ? 10 : builder.dice.between(0, 1); others > 0; --others) {
    const Term other = draft.beside(others > 1 ? builder.add_input(shape) : builder.partner(shape));
    term = others > 1 ? draft.plus(term, other) : draft.combined(term, other);
  }
  return draft.finish(draft.varied(term));
}

Id add_stencil(Builder& builder, Id from) {
  const Extents shape = builder[from].shape;
  Draft draft(builder, shape);
  Term term = Window(builder, draft, from).any();
  if (builder.dice.percent(20)) term = draft.plus(term, Window(builder, draft, builder.shaped(shape)).any());
  return draft.finish(draft.varied(term));
}

Id add_repeated_stencil(Builder& builder, Id from) {
  Id state = add_state(builder, from);
  const Value next{.shape = builder[state].shape, .bound = kStageBound};
  builder.program.values[state].bound = kStageBound;
  // As in the wave equation, a step may read the state before the last.
  Id older = builder.dice.percent(25) ? add_state(builder, builder.shaped(next.shape)) : state;
  builder.program.values[older].bound = kStageBound;
  Draft draft(builder, next.shape);
  draft.settings.return_type = "f32";
  const Term around = Window(builder, draft, state).any();
  const Term term = older == state ? around : draft.plus(around, draft.beside(older), '-');
  Step step = draft.step(draft.within(draft.varied(term), kStageBound));
  const int steps = builder.dice.between(2, 9);
  if (step.operands.front().value == state && builder.dice.percent(20)) {
    step.iterations = steps;
    return draft.call(step, next);
  }
  for (int made = 0; made < steps; ++made) {
    const Id result = draft.call(step, next);
    for (Operand& operand : step.operands) {
      if (operand.value == state) {
        operand.value = result;
      } else if (operand.value == older) {
        operand.value = state;
      }
    }
    older = std::exchange(state, result);
  }
  return state;
}

Id add_siblings(Builder& builder, Id from) {
  const auto sibling = [&] { return (builder.dice.percent(50) ? add_stencil : add_element_wise)(builder, from); };
  const std::array siblings{sibling(), sibling()};
  if (builder.dice.percent(25)) return siblings[1];
  Draft draft(builder, builder[from].shape);
  const auto read = [&](Id id) {
    return builder.dice.percent(40) ? Window(builder, draft, id).any() : draft.beside(id);
  };
  const std::array terms{read(siblings[0]), read(siblings[1])};
  return draft.finish(draft.combined(terms[0], terms[1]));
}

Id add_kernel_map(Builder& builder, Id from) {
  const Extents shape = builder[from].shape;
  Draft draft(builder, shape);
  draft.settings.map = {{"kept", "function keep(v) { return (v | 0) % 61 + 1; }"}};
  draft.settings.return_type = "f32";
  const Term term = builder.dice.percent(50) ? Window(builder, draft, from).any() : draft.beside(from);
  // A cell that does not call the helper holds 0 in its output.
  const std::string kept = fmt::format("({}keep({}))", builder.dice.percent(30) ? "x % 3 == 1 ? 4 : " : "", term.text);
  const Term result = draft.within(draft.varied({kept, 61}), kStageBound);
  Step step = draft.step(result);
  step.results = {builder.add({.shape = shape, .bound = 61})};
  return draft.call(step, {.shape = shape, .bound = result.bound});
}

Id add_resampling(Builder& builder, Id from) {
  Dice& dice = builder.dice;
  Extents grid = builder[from].shape;
  if (grid.size() > 1 && dice.percent(30)) return add_transpose(builder, from);
  std::vector<std::string> forms(grid.size(), "{}");
  const std::size_t sure = dice.below(grid.size());
  const std::size_t way = dice.below(4);
  for (std::size_t axis = 0; axis < grid.size(); ++axis) {
    if (axis != sure && dice.percent(40)) continue;
    const int factor = dice.pick({2, 2, 3});
    const int shift = dice.between(-2, 2);
    Extents larger = grid;
    larger[axis] = scaled(grid[axis], factor, 0, 1);
    if (way == 0) {
      forms[axis] = fmt::format("{} * {{}} + {}", factor, shift);
      grid[axis] = scaled(grid[axis], 1, 1, factor);
    } else if (way == 1 && builder.fits(larger)) {
      forms[axis] = factor == 2 && shift > 0 ? "{} >> 1" : fmt::format("Math.floor(({{}} + {}) / {})", shift, factor);
      grid = larger;
    } else if (way == 2) {
      forms[axis] = fmt::format("this.output.{} - {} - {{}}", "zyx"[axis + 3 - grid.size()], factor - 1);
    } else {
      forms[axis] = fmt::format("{{}} + {}", shift);
      grid[axis] = scaled(grid[axis], 1, dice.between(-4, 4), 1);
    }
  }
  Draft draft(builder, grid);
  Indices indices = draft.cell();
  for (std::size_t axis = 0; axis < grid.size(); ++axis)
    indices[axis] = fmt::format(fmt::runtime(forms[axis]), indices[axis]);
  Term term = draft.at(from, indices);
  indices[sure] = fmt::format("({}) + 1", indices[sure]);
  if (dice.percent(50)) term = draft.plus(term, draft.at(from, indices));
  return draft.finish(draft.varied(term));
}

}  // namespace polykern::programs
