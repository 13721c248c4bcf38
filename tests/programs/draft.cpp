#include "tests/programs/draft.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

namespace polykern::programs {
namespace {

std::string parameter(std::size_t index) {
  return index < 8 ? std::string(1, "abcdefgh"[index]) : fmt::format("p{}", index);
}

}  // namespace

Draft::Draft(Builder& builder, Extents grid) : builder_(builder), dice_(builder.dice), grid_(std::move(grid)) {}

std::string Draft::name(Id value) {
  const auto known = std::ranges::find_if(operands_, [&](const Operand& operand) {
    return operand.kind == Operand::Kind::tensor && operand.value == value;
  });
  if (known != operands_.end()) return parameter(static_cast<std::size_t>(known - operands_.begin()));
  has_integers_ = has_integers_ || builder_[value].type != DType::f32;
  return name(Operand{.value = value});
}

std::string Draft::name(const Operand& number) {
  operands_.push_back(number);
  return parameter(operands_.size() - 1);
}

std::string Draft::size(Id value, std::size_t axis) {
  const Extent extent = builder_[value].shape[axis];
  if (extent == builder_.fixed(extent.front()) && dice_.percent(60)) return std::to_string(extent.front());
  std::string text = name(value);
  for (std::size_t outer = 0; outer < axis; ++outer) text += "[0]";
  return text + ".length";
}

Indices Draft::cell() const {
  const Indices all{"z", "y", "x"};
  return {all.end() - std::ssize(grid_), all.end()};
}

Term Draft::at(Id value, const Indices& indices) {
  return {fmt::format("{}[{}]", name(value), fmt::join(indices, "][")), builder_[value].bound};
}

Term Draft::beside(Id value) {
  const Extents shape = builder_[value].shape;
  Indices indices(shape.size(), "0");
  std::size_t unused = grid_.size();
  for (std::size_t axis = shape.size(); axis-- > 0 && unused > 0;) {
    if (shape[axis] == builder_.fixed(1) && grid_[unused - 1] != shape[axis]) continue;
    std::size_t match = unused;
    while (match > 0 && grid_[match - 1] != shape[axis]) --match;
    unused = (match > 0 ? match : unused) - 1;
    indices[axis] = cell()[unused];
  }
  return at(value, indices);
}

Term Draft::scalar() {
  using enum Operand::Kind;
  const int number = dice_.pick({-3, -2, 1, 2, 3});
  if (dice_.percent(60)) return {fmt::format("({})", number), 3};
  return {name({.kind = dice_.pick({whole, fraction, passed_whole, passed_fraction}), .number = number}), 3};
}

Term Draft::within(Term term, double limit) {
  if (term.bound <= limit) return term;
  const int prime = dice_.pick({13, 31, 61});
  return {
      dice_.percent(80) ? fmt::format("(({} | 0) % {})", term.text, prime) : fmt::format("({} % {})", term.text, prime),
      prime - 1.0};
}

Term Draft::plus(const Term& a, const Term& b, char sign) {
  const std::array terms{within(a, kExactBound / 2), within(b, kExactBound / 2)};
  return {fmt::format("({} {} {})", terms[0].text, sign, terms[1].text), terms[0].bound + terms[1].bound};
}

Term Draft::times(const Term& a, const Term& b) {
  const std::array terms{within(a, 2048), within(b, 2048)};
  return {fmt::format("({} * {})", terms[0].text, terms[1].text), terms[0].bound * terms[1].bound};
}

Term Draft::combined(const Term& a, const Term& b) {
  const double either = std::max(a.bound, b.bound);
  switch (dice_.below(10)) {
    case 0: return {fmt::format("Math.max({}, {})", a.text, b.text), either};
    case 1: return {fmt::format("({0} > 2 ? {1} : -{0})", a.text, b.text), either};
    case 2: {
      const Term gap = plus(a, b, '-');
      return {"Math.abs" + gap.text, gap.bound};
    }
    case 3:
    case 4:
    case 5: return times(a, b);
    default: return plus(a, b, dice_.pick({'+', '-'}));
  }
}

Term Draft::varied(Term term) {
  if (dice_.percent(30)) term = times(term, scalar());
  if (dice_.percent(30)) term = combined(term, beside(builder_.partner(grid_)));
  if (dice_.percent(12)) {
    const std::size_t axis = dice_.below(grid_.size());
    term = plus(term, {cell()[axis], static_cast<double>(largest(grid_[axis]))});
  }
  return dice_.percent(65) ? plus(term, scalar()) : term;
}

Term Draft::reduced(const std::string& loops, std::int64_t count, const Term& term) {
  const std::string total = fmt::format("s{}", variables_++);
  if (dice_.percent(65)) {
    const Term each = within(term, kExactBound / static_cast<double>(count));
    statements += fmt::format("let {0} = 0; {1} {0} += {2}; ", total, loops, each.text);
    return {total, each.bound * static_cast<double>(count)};
  }
  // Each loop has an iteration, so no infinity is left.
  const bool greatest = dice_.percent(50);
  const std::string update = dice_.percent(75)
                                 ? fmt::format("{0} = Math.{1}({0}, {2});", total, greatest ? "max" : "min", term.text)
                                 : fmt::format("if ({2} {1} {0}) {0} = {2};", total, greatest ? '>' : '<', term.text);
  statements += fmt::format("let {} = {}Infinity; {} {} ", total, greatest ? "-" : "", loops, update);
  // The result's type would otherwise have to hold both a whole number and an infinity.
  if (settings.return_type.empty() && has_integers_) settings.return_type = "f32";
  return {total, term.bound};
}

Step Draft::step(const Term& result) {
  Step made{.settings = settings, .grid = grid_, .operands = operands_};
  const auto has_grid = [&](const Operand& first) {
    return first.kind == Operand::Kind::tensor && builder_[first.value].shape == grid_;
  };
  const bool varies = std::ranges::any_of(grid_, [&](const Extent& axis) { return axis != builder_.fixed(axis[0]); });
  Indices parameters;
  for (std::size_t index = 0; index < operands_.size(); ++index) parameters.push_back(parameter(index));
  // A grid that changes is set before each call, or is taken from a tensor that is passed only for its shape.
  if (varies && !has_grid(operands_.front()) && dice_.percent(60)) {
    made.operands.insert(made.operands.begin(), {.value = builder_.shaped(grid_)});
    parameters.insert(parameters.begin(), "like");
  }
  if (has_grid(made.operands.front()) && (varies || dice_.percent(50))) made.grid.clear();
  if (dice_.percent(10)) made.settings.tactic = Tactic::precision;
  if (dice_.percent(4)) made.settings.dynamic_output = made.settings.dynamic_arguments = true;
  // Left to itself, arithmetic on integer tensors widens to 64 bits and beyond, which not every backend has.
  if (made.settings.return_type.empty() && has_integers_) made.settings.return_type = "f32";
  made.text = fmt::format("function ({}) {{ const {{x, y, z}} = this.thread; {}{}}}", fmt::join(parameters, ", "),
                          statements, result.text.empty() ? "" : fmt::format("return {}; ", result.text));
  return made;
}

Id Draft::call(Step step, Value result) {
  step.results.insert(step.results.begin(), builder_.add(std::move(result)));
  return builder_.program.steps.emplace_back(std::move(step)).results.front();
}

Id Draft::finish(const Term& result) {
  Value value{.shape = grid_};
  Term term = result;
  if (dice_.percent(14)) {
    value.type = dice_.pick({DType::u8, DType::u8, DType::i8, DType::i16, DType::u16, DType::i32});
    settings.return_type = to_string(value.type);
  }
  if (size_of(value.type) < 4) {
    // The factor makes many of the numbers wrap.
    term = times(term, {size_of(value.type) == 1 ? "7" : "1999", 1999});
    value.bound = size_of(value.type) == 1 ? 255 : 65535;
  } else {
    term = within(term, dice_.percent(80) ? kStageBound : kExactBound);
    value.bound = term.bound;
  }
  return call(step(term), value);
}

Id Draft::finish(const std::string& result, double tolerance) {
  settings.return_type = "f32";
  return call(step({result}), {.shape = grid_, .tolerance = tolerance});
}

}  // namespace polykern::programs
