// The text of one kernel while it is being drawn.
//
// Its numbers are whole, and each term knows a bound on its magnitude. A term that could grow past 2^24 is first taken
// modulo a prime. So float32 holds every value exactly, in any order of summation, and results can be compared for
// equality.
#pragma once

#include <string>
#include <vector>

#include "tests/programs/builder.hpp"

namespace polykern::programs {

struct Term {
  std::string text{};
  double bound = 0;
};

/// One for each axis, outermost first.
using Indices = std::vector<std::string>;

/// The bound that a stage's result usually keeps to, so that a sum of its products is still exact.
constexpr double kStageBound = 300;
/// The bound of any term.
constexpr double kExactBound = 1 << 23;

class Draft {
 public:
  Draft(Builder& builder, Extents grid);

  /// The parameter that holds a tensor.
  std::string name(Id value);
  /// The parameter that holds a number.
  std::string name(const Operand& number);
  /// The size of one of its axes, as a literal or as a `length`.
  std::string size(Id value, std::size_t axis);
  /// The cell's own coordinates.
  [[nodiscard]] Indices cell() const;

  Term at(Id value, const Indices& indices);
  /// The element that belongs to the cell. Axes are matched by size where possible, and otherwise from the last.
  Term beside(Id value);
  /// A literal, or a number that is captured or passed.
  Term scalar();

  /// The term, reduced if its bound is above the limit.
  Term within(Term term, double limit);
  Term plus(const Term& a, const Term& b, char sign = '+');
  Term times(const Term& a, const Term& b);
  /// Any function of the two.
  Term combined(const Term& a, const Term& b);
  /// Any function of the term and of what else the cell can see. It is seldom 0 where the term is, so that a cell
  /// which is computed outside its grid shows.
  Term varied(Term term);
  /// Adds loops that sum the term, or find its extreme, over at most `count` iterations.
  Term reduced(const std::string& loops, std::int64_t count, const Term& term);

  /// The step, with any return type unless the settings have one. It is not yet in the program.
  Step step(const Term& result);
  /// Adds a call of the step's kernel to the program, and gives its result.
  Id call(Step step, Value result);
  /// Both of these, for a result of one number a cell.
  Id finish(const Term& result);
  /// The same for a result that is not exact.
  Id finish(const std::string& result, double tolerance);

  std::string statements{};
  Settings settings{};

 private:
  Builder& builder_;
  Dice& dice_;
  Extents grid_;
  std::vector<Operand> operands_;
  int variables_ = 0;
  bool has_integers_ = false;
};

}  // namespace polykern::programs
