// Two ways to add many floats with little error: carrying the rounding errors along, and adding in pairs.
#pragma once

#include <cstddef>
#include <vector>

#include "ir/analysis/reductions.hpp"
#include "ir/term.hpp"

namespace polykern::ir {

/// What `sum`, which is `one + other` in floats, rounded away: Knuth's two-sum.
Term rounding_error(Term one, Term other, Term sum);
/// A total with its rounding errors added back. They mean nothing once it is not finite.
Term compensated(Term total, Term lost);

/// Adds a term to the variables. In a loop of a relaxed kernel, `reductions_of` knows this as a reduction.
void add_compensated(CompensatedSum sum, Term term);
/// The value that the variables stand for.
Term total_of(Builder& builder, CompensatedSum sum);

/// Adds its terms as a balanced tree while they come, so that each of n is rounded at most log2(n) times.
class PairwiseSum {
 public:
  void add(Term term);
  /// Of at least one term.
  [[nodiscard]] Term total() const;

 private:
  std::size_t terms_ = 0;
  std::vector<Term> trees_;  ///< One for each bit that is set in `terms_`, the largest first.
};

}  // namespace polykern::ir
