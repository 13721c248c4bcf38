#include "ir/transform/accurate_sums.hpp"

#include <limits>
#include <numeric>

namespace polykern::ir {

// The signs are the opposite of the textbook's, so that `reductions_of` leaves a two-sum of the user's own in order.
Term rounding_error(Term one, Term other, Term sum) {
  const Term taken = sum - one;
  const Term kept = sum - taken;
  const Term excess_of_one = kept - one;
  return -(excess_of_one + (taken - other));
}

Term compensated(Term total, Term lost) {
  return select(abs(lost) < std::numeric_limits<double>::infinity(), total + lost, total);
}

void add_compensated(CompensatedSum sum, Term term) {
  Builder& builder = *term.builder;
  const Term before = term.with(builder.load(sum.total));
  const Term after = before + term;
  const Term error = rounding_error(before, term, after);
  builder.store(sum.total, after.value);
  builder.store(sum.errors, (term.with(builder.load(sum.errors)) + error).value);
}

Term total_of(Builder& builder, CompensatedSum sum) {
  const Term total = term(builder, builder.load(sum.total));
  return compensated(total, total.with(builder.load(sum.errors)));
}

void PairwiseSum::add(Term term) {
  for (std::size_t carry = terms_++; carry % 2 == 1; carry /= 2) {
    term = trees_.back() + term;
    trees_.pop_back();
  }
  trees_.push_back(term);
}

Term PairwiseSum::total() const {
  return std::accumulate(trees_.rbegin() + 1, trees_.rend(), trees_.back(),
                         [](Term later, Term earlier) { return earlier + later; });
}

}  // namespace polykern::ir
